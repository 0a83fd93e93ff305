"""The page on which an operator connects a model."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify
from django.views.decorators.debug import sensitive_post_parameters

from accounts.models import Member
from accounts.pages import operator_page, page
from goldsmith_core.web.pages import posted, refusals_on
from metrics.judge.connecting import SETTABLE, connect_model, ollama_models
from metrics.judge.models import Policy
from metrics.judge.pasted_keys import LONGEST_KEY, may_paste
from metrics.runs.jobs import sending

PROVIDERS = {
    "openai": "OpenAI, or a server with its API",
    "anthropic": "Anthropic",
    "gemini": "Gemini",
    "azure": "Azure OpenAI",
    "ollama": "Ollama",
}


class ModelForm(forms.Form):
    provider = forms.ChoiceField(choices=PROVIDERS)
    model = forms.CharField(
        max_length=200,
        help_text="Such as gpt-4o-mini. For Azure, the deployment's name.",
        widget=forms.TextInput({"list": "models"}),
    )
    key = forms.CharField(
        required=False,
        max_length=LONGEST_KEY,
        help_text="Kept in a file on this machine, and sent only to this model's address. Leave it "
        "empty to keep the present key at the same address, or to use the provider's variable.",
        widget=forms.PasswordInput({"autocomplete": "off"}),
    )
    base_url = forms.CharField(
        label="Address",
        required=False,
        max_length=500,
        help_text="Only for Azure, or for a server of your own, such as http://localhost:8080/v1.",
    )
    name = forms.CharField(required=False, max_length=60, help_text="By default, the model's.")
    input_price = forms.FloatField(
        label="Dollars per million input tokens",
        required=False,
        help_text="The test fills in the prices of well-known models.",
    )
    output_price = forms.FloatField(label="Dollars per million output tokens", required=False)
    concurrency = forms.IntegerField(label="Calls at once", required=False)


@sensitive_post_parameters("key")
@operator_page
def connect(request: HttpRequest, member: Member) -> HttpResponse:
    name = request.GET.get("name")
    policy = get_object_or_404(Policy, name=name) if name else None
    initial: dict[str, object] = (
        {each: getattr(policy, each) for each in SETTABLE} if policy else {}
    )
    form, models = ModelForm(posted(request), initial=initial), []
    if "ollama" in request.POST:
        form = ModelForm(request.POST.dict() | {"provider": "ollama"})
        form.fields["model"].required = False
        with refusals_on(form):
            models = ollama_models(form.cleaned_data["base_url"]) if form.is_valid() else []
            form = ModelForm(initial=form.cleaned_data | {"model": next(iter(models), "")})
    elif form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            given["name"] = given["name"] or slugify(given["model"].replace(".", "-"))[:60]
            saved = connect_model(member, given, given["key"])
            job = sending.ask_for_test(member.project, saved.name)
            return redirect("judge-job", member.project.slug, job.number)
    context = {"form": form, "models": models, "may_paste": may_paste(), "is_change": bool(policy)}
    return page(request, member, "judges/connect.html", context)
