"""The ways out that an error can advise, in the words of the commands. The page has its own for each."""

from enum import StrEnum


class Advice(StrEnum):
    ADD_INTEREST = 'Add one: filterd interest add NAME "DESCRIPTION"'
    EDIT_INTEREST = "Use `filterd interest edit`."
    NAME_INTEREST = "Say which you mean with --interest."
    DESCRIBE_INTEREST = "Give examples (--like), --everything or an --always rule."
    GIVE_EXAMPLES = "Give longer text with --like."
    LIST_ITEMS = "`filterd items` lists them."
    LIST_FEEDS = "`filterd feed list` lists them."
    ADD_FEED = "Give it to `filterd feed add FILE`."
    IMPORT_FEEDS = "Give it to `filterd feed import FILE`."
    IMPORT_SAVED = "Give it to `filterd saved import FILE`."
    ADD_LOGIN = "Make one with `filterd app add`."
