"""Letting one form stand in for a refused one that the page no longer has."""

from ghostpaw_core.web.form_state import Form, FormFactory


def take_over(forms: FormFactory, form: Form, *, with_input: bool) -> str:
    """Give the form the refusal. Call it before its fields. The result is empty, for a template.

    `with_input` is for a form with the same fields. Those that the person changed keep their text,
    and the others show what is stored now.
    """
    if forms.refusal and not forms.posted_form:
        form.refusal = forms.refusal
        forms.posted_form = form
        if with_input:
            form.typed = forms.typed
    return ""
