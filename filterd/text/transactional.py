"""Tells the mail that is about the user's own affairs: codes, resets, receipts, invitations and alerts.

Most signs hold in any language: the shape of a code or a price, and the English that programmers leave in
addresses. The words of a subject only add to them.
"""

import re
import unicodedata

from filterd.text.kinds import READ

_BRIEF = 1500
_TERSE = 400
_FEW_LINKS = 4

_LINK = re.compile(r"https?://[^\s<>\"]+")
# Four to eight digits that are no year, and no part of a word, a date, a version or a price.
_NUMBER = (
    r"(?<![a-z\d/#@=_+-])(?<!\d[.,:])(?!(?:19|20)\d\d(?!\d))"
    r"(?:[a-z]{1,3}-)?(?:\d{4,8}|\d{3}[ -]\d{3})(?![a-z\d%/@_-]|[.,:]\d)"
)
_MIXED = r"(?=[a-z-]*\d)(?=[\d-]*[a-z])(?:[a-z\d]{5,10}|[a-z\d]{3,5}-[a-z\d]{3,5})"
_CODE = re.compile(_NUMBER)
_CODE_ALONE = re.compile(rf"(?m)(?:^|:)[\s*]*(?:{_NUMBER}|{_MIXED}|(?:\d ){{3,7}}\d)[ *.]*$")
_CURRENCY = r"(?:[$€£¥₹₽₩₺₪₴円元]|\b(?:usd|eur|gbp|chf|cad|aud|jpy|pln|sek|nok|dkk|czk|brl|kr|zl|kc|руб)\b)"
_PRICE = re.compile(rf"{_CURRENCY} ?\d|\d ?{_CURRENCY}")
_REFERENCE = re.compile(r"(?<![\d.,])(?!(?:19|20)\d\d(?!\d))\d{4,}(?![.,]?\d)")
_ACTION = re.compile(
    r"(?<![a-z])(?:reset|password|verif|confirm|activate|magic|otp\b|2fa|log-?in|sign-?in|auth\b|recover|invit|rsvp"
    r"|receipt|invoice|orders?/)"
)
_DESK = re.compile(
    r"(?<![a-z])(?:security|accounts?|auth|log-?in|sign-?in|verif[a-z]*|passwords?|otp|billing|invoices?|receipts?"
    r"|orders?|payments?|bookings?|alerts?|calendar|invit[a-z]*)(?![a-z])[^@]*@"
)
_WORDS = re.compile(
    # At the start of a word.
    r"\b(?:passwor[dt]|passcode|(?:sign|log)[ -]?in\b|signed in|verif(?:y|ica|iz|ie)|one-time|two-factor|2fa|otp\b"
    r"|receipt|invoice|refund|payment|your (?:\w+ )?(?:code|order|booking|account|bill|statement|ticket|parcel|package)"
    r"|invit(?:ation|ed|aci|o\b|e\b)|(?:security|fraud) (?:alert|notice|warning)|action required|unusual|suspicious"
    r"|mot de passe|connexion|factur|votre (?:code|commande|compte|recu)|paiement|alerte"
    r"|contrasena|inicio de sesion|codigo|recibo|pedido|alerta|senha|fatura|convite|codice|ricevuta|fattura|tuo ordine"
    r"|wachtwoord|inlog|uitnodiging|bestelling|losenord|kvitt|faktur|inbjudan|adgangskode|passord|salasan|kuitti"
    r"|hasl[oa]\b|logowani|zamowieni|zaproszeni|hesl[oa]\b|objednavk|jelszo|sifre|dogrulama|siparis"
    r"|парол|код\b|вход\b|чек\b|заказ|приглашени|κωδικ|αποδειξη|kata sandi|mat khau)"
    # Anywhere, in languages that join their words.
    r"|kennwort|anmeld|rechnung|quittung|bestellung|einladung|bestatig|sicherheits|warnung|zahlung"
    r"|验证|驗證|密码|密碼|登录|登入|订单|訂單|收据|发票|邀请|認証|確認コー|ハスワート|ロクイン|領収|注文|請求|招待"
    r"|인증|비밀번호|로그인|영수증|주문|초대|كلمة المرور|رمز|فاتورة|סיסמ|קוד|חשבונית"
)


def sign_of(subject: str, text: str, sender: str, *, post: bool) -> str | None:
    """What shows that a message is transactional, as a clause.

    A `post` went to a discussion list, where people write about such things too, so it must also be brief.
    """
    subject, text = _plain(subject[:500]), _plain(text[:READ])
    links = _LINK.findall(text)
    # A signature or a list's footer has numbers and links of its own.
    prose = _LINK.sub(" ", re.split(r"\n(?:-- ?|_{20,})\n", text)[0])
    length = len(" ".join(prose.split()))
    if not post and _DESK.search(sender):
        return "its sender's address is one for accounts, orders or alerts"
    if (length < _BRIEF or not post) and _WORDS.search(subject):
        return "its subject speaks of a sign-in, an order, an invitation or an alert"
    if not post and _CODE_ALONE.search(prose[:_BRIEF]) and length < 2 * _BRIEF:
        return "it holds what looks like a code"
    opening = "" if post or length >= _BRIEF else prose[:_TERSE]
    if (length < _BRIEF or not post) and _PRICE.search(prose) and _REFERENCE.search(f"{subject} {opening}"):
        return "it holds a price and what looks like the number of an order"
    if length >= _BRIEF:
        return None
    if length < _TERSE and (_CODE.search(subject) or _CODE.search(prose) or _CODE_ALONE.search(prose)):
        return "it holds what looks like a code"
    if not post and (_CODE.search(subject) or _REFERENCE.search(subject)):
        return "its subject holds what looks like a code, or the number of an order"
    if len(set(links)) <= _FEW_LINKS and any(_ACTION.search(link.split("/", 3)[-1]) for link in links):
        return "it holds a link to sign in, confirm or pay"
    return None


def is_brief(text: str) -> bool:
    return len(" ".join(_LINK.sub(" ", text[:READ]).split())) < _BRIEF


def _plain(text: str) -> str:
    """Lower case, without accents, and with plain digits."""
    if text.isascii():
        return text.lower()
    bare = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return unicodedata.normalize("NFC", bare).casefold().replace("ł", "l")
