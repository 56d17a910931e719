"""Describes what public/model_picker.js shows in the message box: the chat's model, and the others to pick from."""

from dataclasses import dataclass
from typing import Any

from glassdesk.agent.assistants import DEFAULT_ASSISTANT
from glassdesk.core.i18n import _
from glassdesk.core.users import Author
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.menu import Menu
from glassdesk.runtime.runtime import Runtime
from glassdesk.store import runs


@dataclass(frozen=True)
class ModelPicker:
    menu: Menu
    picked: str | None
    assistants_own: ModelChoice | None  # if it has one that this user may use

    @classmethod
    async def load(cls, runtime: Runtime, author: Author, picked: str | None, assistant: str | None) -> "ModelPicker":
        """Reads the menu, and the model of the chat's assistant. A new chat would begin with `assistant`."""
        menu = await runtime.models.menu_for(author)
        if author.thread_id:
            assistant = await runtime.db.run(runs.find_last_assistant, author.user_id, author.thread_id)
        found = runtime.assistants.all.get(assistant or DEFAULT_ASSISTANT)
        if found and found.model:
            own = runtime.models.choice_named(found.model)
            if menu.permits(own):
                return cls(menu, picked, own)
        return cls(menu, picked, None)

    @property
    def is_on_built_in_model(self) -> bool:
        if not self.menu.items or self._is_withdrawn or (self.assistants_own and not self.picked):
            return False
        return self.menu.pick(self.picked).choice.provider == "local"

    def describe(self) -> dict[str, Any] | None:
        """Returns None if there is nothing to pick."""
        if len(self.menu.items) < 2 and not self._is_withdrawn:
            return None
        options: list[dict[str, Any]] = [{"value": name, "text": name} for name in self.menu.names]
        if self.assistants_own:
            options.insert(0, {"value": "", "text": _("The assistant's own: %(name)s", name=self.assistants_own.name)})
        if self._is_withdrawn:
            options.insert(0, {"value": self.picked, "text": _("Pick a model"), "disabled": True})
        return {"label": _("Model"), "options": options, "value": self.picked or options[0]["value"]}

    @property
    def _is_withdrawn(self) -> bool:
        return self.picked is not None and self.picked not in self.menu.names
