import re

import pytest
from cortex_ukb.fields import write_sample

from cortexlearn import load_features
from cortexlearn.testing import assert_conforms


def test_conforms():
    assert_conforms("ukb")


@pytest.mark.parametrize("spelling", [r"\1-\2.0", r"f.\1.\2.0", r"p\1_i\2"])
def test_fields_get_freesurfer_names(tmp_path, spelling):
    path = write_sample(tmp_path)
    path.write_text(re.sub(r"(\d+)-(\d)\.0", spelling, path.read_text()))
    assert load_features(path).to_dict("list") == {
        "subject": ["1000001", "1000002"],
        "eTIV": [1450000, 1610000],
        "Left-Hippocampus": [4100, 3950],
        "rh_insula_thickness": [3.01, 2.87],
    }
