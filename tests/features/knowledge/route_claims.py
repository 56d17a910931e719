"""What this feature claims about its routes. tests/support/claims.py explains the claims."""

NO_CHANGE = {
    "They change a collection's documents, and not who can search it.": [
        "POST /api/collections/{collection_id}/files",
        "DELETE /api/collections/{collection_id}/files/{file_id}",
        "POST /knowledge/{collection_id}/files",
        "POST /knowledge/{collection_id}/files/{file_id}/delete",
    ],
}

OVERWRITE_NOTHING = {
    "They add something, and a name that is in use is refused or numbered.": [
        "POST /knowledge",
        "POST /knowledge/{collection_id}/files",
    ],
    "It names a document, which is never edited.": ["POST /knowledge/{collection_id}/files/{file_id}/delete"],
}
