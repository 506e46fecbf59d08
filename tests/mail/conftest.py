import pytest


@pytest.fixture
def start(account, app):
    """Starts an empty account whose interests, coffee and space, pick by their name."""

    def start(mail, **options):
        account.configure(mail, **options)
        for name in ("coffee", "space"):
            app("interest", "add", name, name, "--learner", "keyword")
        app.cycle()
        return account

    return start
