"""A public name can be used from its docstring alone."""

import inspect

from public_names import is_function, public, unmentioned


def test_every_public_function_names_each_of_its_parameters():
    missing = {name: unmentioned(value) for name, value in public().items() if is_function(value)}
    assert len(missing) > 150
    assert {name: parameters for name, parameters in missing.items() if parameters} == {}


def test_every_public_function_and_class_has_a_docstring_of_its_own():
    named = {name: value for name, value in public().items() if is_function(value) or inspect.isclass(value)}
    assert [name for name, value in named.items() if not value.__doc__] == []


def test_a_parameter_counts_if_it_is_listed_or_quoted_but_not_as_a_plain_word():
    def blur(image, sigma, mode, cut):
        """Blur the image by ``sigma``.

        Args:
            mode, cut: As in scipy.
        """

    assert unmentioned(blur) == ["image"]
