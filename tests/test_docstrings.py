"""Every public name has a docstring that passes numpydoc's validator, and whose examples run."""

import doctest
import inspect
from pkgutil import resolve_name

import pytest
from numpydoc.validate import validate

import cortexlearn
import cortexlearn.plotting
import cortexlearn.testing

# An extended summary, See Also and Examples are optional. Where the quotes stand is free.
OPTIONAL = {"ES01", "SA01", "EX01", "GL01", "GL02"}


def public_names():
    for module in (cortexlearn, cortexlearn.plotting, cortexlearn.testing):
        for name in module.__all__:
            member = getattr(module, name)
            if inspect.isfunction(inspect.unwrap(member)) or inspect.isclass(member):
                yield f"{module.__name__}.{name}"
            if inspect.isclass(member):
                yield from (f"{module.__name__}.{name}.{inner}" for inner in own_methods(member))


def own_methods(cls):
    """Those that cortex defines, and not those of a library's base class."""
    bases = [base for base in cls.__mro__ if base.__module__.startswith("cortexlearn")]
    members = {name: member for base in bases for name, member in vars(base).items()}
    return [
        name
        for name, member in members.items()
        if not name.startswith(("_", "model_"))
        and (inspect.isroutine(member) or isinstance(member, property))
    ]


each_name = pytest.mark.parametrize("name", sorted(public_names()))


@each_name
def test_the_docstring_is_valid(name):
    member, optional = resolve_name(name), set(OPTIONAL)
    if not callable(member):  # a property needs only its summary
        optional |= {"RT01", "PR01"}
    faults = [f"{code} {text}" for code, text in validate(name)["errors"] if code not in optional]
    assert not faults, "; ".join(faults)


@each_name
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    member = resolve_name(name)
    names = {name.rpartition(".")[2]: member}
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(member) or "", names, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test).failed


def test_methods_and_every_module_are_covered():
    expected = {"run_study", "SelectFeatures.fit", "Results.summary", "plotting.plot_roc"}
    assert {f"cortexlearn.{name}" for name in expected} <= set(public_names())
