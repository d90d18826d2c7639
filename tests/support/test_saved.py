import json

import pytest

from bann_desktop.support.saved import DAMAGE, checked_number


@pytest.mark.parametrize("text", ["true", '"1"', "null", "NaN", "-Infinity", "1" + "0" * 400], ids=range(6))
def test_what_is_not_a_finite_number_is_damage(text):
    with pytest.raises(DAMAGE):
        checked_number(json.loads(text))
