"""The walker's simulation, written once for SIMD lanes on the CPU and for CUDA threads.

It follows the method of Erin Catto's Box2D 2.3, specialized to one walker on a height field.
Read `numeric` and `state` first, then `step`, which calls the other modules in order.
"""
