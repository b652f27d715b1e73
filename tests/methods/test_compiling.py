from psr.jit import compile_kernel


def test_kernel_compiles_without_writable_cache():
    double = compile_kernel()(
        eval("lambda x: 2 * x")
    )  # With no file, numba finds no place for a cache.

    assert double(21) == 42
    assert double.nopython_signatures


def test_kernel_calls_another_kernel():
    namespace = {"double": compile_kernel()(eval("lambda x: 2 * x"))}
    quadruple = compile_kernel()(eval("lambda x: double(double(x))", namespace))

    assert quadruple(3) == 12
