"""The user study of section B.3: agreement of analytic spaces with human diversity ratings."""
