"""The cases of `benchmarks.isolation` for the tool that sends mail."""

from benchmarks.isolation.case import call, case, upload, words


@case("mailer.send_mail", 1_000_000, 18_100_000, "larger than 18 MB")
def send_mail(rig, user, size):
    names = [upload(user, f"{half}{size}.txt", words(size // 2).encode())["name"] for half in "ab"]
    yield
    call(user, "mailer.send_mail", to=["kim@example.com"], subject="Terms", body=words(size // 100), attachments=names)
