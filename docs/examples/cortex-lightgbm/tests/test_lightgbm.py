from cortexlearn.testing import assert_conforms


def test_conforms():
    assert_conforms("lightgbm")
