import pytest

from openended.base.errors import InputError
from openended.config.load import load_config
from openended.config.workflow import load_workflow_config
from openended.config.yaml_files import MAX_FILE_BYTES, read_yaml

CLEAN = """\
scale: laptop
holmes:
  seeds: [3]
  only: [holmes, mine]
  variants:
    mine: {label: Étude, model: {tree: true, connections: [lfi]}}
  exploration: {runs: 5000, stale_boxes: false}
  training: {learning_rate: 0.002}
"""


def create_alias_bomb(template):
    levels = [f"a{i}: &a{i} " + template.format(f"*a{i - 1}, " * 10) for i in range(1, 13)]
    return "\n".join(["a0: &a0 {key: value}", *levels])


@pytest.fixture
def load(tmp_path):
    def load_bytes(content):
        path = tmp_path / "mes réglages.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_workflow_config(read_yaml(path))

    return load_bytes


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("0.002", "2e-3"),
        CLEAN.replace("5000", "5_000"),
        CLEAN.replace("5000", "5e3"),
        CLEAN.replace("5000", "5000.0"),
        CLEAN.replace("false", "'False'"),
        CLEAN.replace("true", "'yes'"),
        CLEAN.replace("[3]", "3"),
        CLEAN.replace("laptop", "Laptop").replace("holmes", "HOLMES").replace("lfi", "LFI"),
        CLEAN.replace("mine:", "Mine:").replace("runs", "Runs"),
        CLEAN + "atep:\n#  seeds: [1]\n",
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("{runs: 5000,", "{<<: [{runs: 1}, {stale_boxes: true}], runs: 5000,"),
    ],
)
def test_equivalent_notations_and_encodings_parse_to_equal_settings(load, content):
    assert load(content) == load(CLEAN)


def test_nested_command_line_values_are_parsed_from_strings(load):
    holmes = {
        "seeds": ["3"],
        "only": ["holmes", "mine"],
        "side_seeds": "null",
        "variants": {"mine": {"label": "Étude", "model": {"tree": "true", "connections": "lfi"}}},
        "exploration": {"runs": "5000", "stale_boxes": "false"},
        "training": {"learning_rate": "2e-3"},
    }
    assert load_workflow_config({"scale": "laptop", "holmes": holmes}) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("holmes: {exploraton: {}}", "holmes: unknown setting 'exploraton'; did you mean 'explo"),
        ("scale: papr", "did you mean 'paper'"),
        ("device: gpu", "device: .*'auto', 'cpu' or 'cuda'"),
        ("holmes: {only: [holms]}", "unknown variant 'holms'; did you mean 'holmes'"),
        ("atep: {only: [sbtt]}", "did you mean 'sbt'"),
        ("holmes: {seeds: [1, 2, 1]}", "1 is listed more than once"),
        ("holmes: {seeds: []}", "holmes.seeds"),
        ("holmes: {seeds: [-1]}", "holmes.seeds"),
        ("holmes: {exploration: {runs: many}}", "holmes.exploration.runs: .* got 'many'"),
        ("holmes: {exploration: {runs: 2.5}}", "holmes.exploration.runs"),
        ("holmes: {exploration: {runs: yes}}", "expected a number, got True"),
        ("holmes: {exploration: {runs: 1e12}}", "less than or equal to 1000000"),
        ("holmes: {exploration: {runs: 0100}}", "base 8"),
        ("holmes: {training: {learning_rate: .nan}}", "learning_rate"),
        ("holmes: {lenia: {size: 100}}", "expected one of 16, .* got 100"),
        ("holmes: {lenia: {size: 32, R: [2, 20]}}", "kernel that fits"),
        ("holmes: {reference: {runs: 100}}", "raise reference.repeats"),
        ("holmes: {variants: {my variant: {}}}", "my variant"),
        ("holmes: {variants: {mine: {guidance: slp}}}", "leaves of a tree"),
        ("holmes: {seeds: [1]}\nholmes: {only: [vae]}", "holmes is given twice"),
        ("holmes: {seeds: [1], Seeds: [2]}", "given twice"),
        ("holmes:\n\tseeds: [1]", "line 2"),
        ("scale: quick".encode("utf-16-le"), "save it as UTF-8"),
        ("scale: 2020-13-45", "month"),
        ("holmes: &loop {tree: *loop}", "alias inside itself"),
        pytest.param("a: " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep"),
        pytest.param(create_alias_bomb("[{}]"), "aliases expand", id="list bomb"),
        pytest.param(create_alias_bomb("{{<<: [{}]}}"), "aliases expand", id="merge bomb"),
        ("- scale", "key: value"),
        ("holmes: 3", "holmes: .* got 3"),
        ("scale: é".encode("latin-1"), "réglages"),
        pytest.param("#" * (MAX_FILE_BYTES + 1), "bytes at most", id="huge"),
    ],
)
def test_invalid_settings_raise_an_error_that_names_the_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_chained_merges_override_their_anchors(load):
    variants = load(
        "holmes:\n  variants:\n"
        "    a: &a {label: A, max_seeds: 2}\n"
        "    b: &b {<<: *a, label: B}\n"
        "    c: {<<: *b, appearance: true}\n"
    ).holmes.variants
    assert (variants["c"].label, variants["c"].max_seeds) == ("B", 2)


def test_goal_space_replaces_the_space_of_a_built_in_variant():
    changes = {"frontier": {"goal_space": "./X.py:f"}, "vae": {"goal_space": "Statistics"}}
    variants = load_config({"holmes": {"variants": changes}}).holmes.variants
    assert variants["frontier"].fixed_space_names == ("X.py:f",)
    assert (variants["vae"].model, variants["vae"].descriptor) == (None, "statistics")


def test_all_validation_errors_are_reported_in_one_message():
    with pytest.raises(InputError, match=r"(?s)'sede'.*holmes\.tree\.max_splits"):
        load_config({"holmes": {"sede": 1, "tree": {"max_splits": -1}}})


def test_override_preserves_sibling_keys_of_section_and_variant():
    change = {"lenia": {"steps": 9}, "variants": {"beta_vae": {"model": {"latent": 4}}}}
    holmes = load_config({"scale": "quick", "holmes": change}).holmes
    assert (holmes.lenia.size, holmes.lenia.steps) == (64, 9)
    assert (holmes.variants["beta_vae"].model.beta, holmes.variants["beta_vae"].model.latent) == (
        10,
        4,
    )


@pytest.mark.parametrize("name", ["mine", "vae"])
@pytest.mark.parametrize("truth", [True, 1, "on", "true"])
def test_tree_has_all_connections_for_every_notation_of_true(name, truth):
    variants = load_config({"holmes": {"variants": {name: {"model": {"tree": truth}}}}})
    models = {name: row.model for name, row in variants.holmes.variants.items()}
    assert models[name] == models["holmes"]
    assert (len(models["holmes"].connections), models["holmes_no_connection"].connections) == (
        4,
        (),
    )
