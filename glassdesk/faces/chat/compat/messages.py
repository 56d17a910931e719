"""Makes messages and elements in the shapes that Chainlit's page expects."""

from typing import Any, Literal

from glassdesk.faces.chat.markdown import as_text

# It is a message, or an element that is shown inside one.
Item = dict[str, Any]
# It has the name of one of Chainlit's socket messages, and its payload.
Change = tuple[Literal["new_message", "delete_message", "element", "remove_element"], Item]

AUTHOR = "Glassdesk"


def make_message(message_id: str, output: str, **fields: object) -> Item:
    return {"id": message_id, "type": "assistant_message", "name": AUTHOR, "output": output, **fields}


def make_user_message(message_id: str, text: str) -> Item:
    return make_message(message_id, text, type="user_message")


def make_notice(message_id: str, text: str) -> Item:
    return make_message(message_id, as_text(text), metadata={"icon": "info"})


def make_failure(message_id: str, text: str) -> Item:
    return make_message(message_id, as_text(text), isError=True)


def make_step(step_id: str, headline: str, icon: str, parent_id: str | None, is_open: bool) -> Item:
    """Makes a step that can be unfolded. Chainlit allows that only if it has output, so it gets a blank one."""
    return make_message(
        step_id, " ", type="tool", name=headline, metadata={"icon": icon}, parentId=parent_id, defaultOpen=is_open
    )


def make_folded_text(message_id: str, headline: str, markdown: str) -> Item:
    return make_message(message_id, markdown, type="tool", name=headline, metadata={"icon": "history"})


def make_element(message_id: str, name: str, props: Item) -> Item:
    """Makes an element that is drawn by the file of this name in public/elements. It shares its message's id."""
    return {"id": message_id, "forId": message_id, "type": "custom", "display": "inline", "name": name, "props": props}


def make_chart(message_id: str, url: str) -> Item:
    return {"id": message_id, "forId": message_id, "type": "plotly", "display": "inline", "name": "", "url": url}
