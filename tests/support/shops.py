"""Invented senders of offers, and important mail that they send with the same header and footer."""
# Each line of these texts is one message.
# ruff: noqa: E501

import textwrap
from html import escape
from typing import NamedTuple

from support.mail import letter

FOOTERS = {
    "en": "You are receiving this email because you have an account with us. Manage your preferences or unsubscribe at any time. Visit our help centre for questions about delivery, returns and your account. Download our app for iOS and Android. Shoply Ltd, 12 Market Street, London. All rights reserved. Privacy policy. Terms and conditions apply. Please do not reply to this message, as this mailbox is not monitored.",
    "de": "Sie erhalten diese E-Mail, weil Sie ein Kundenkonto bei uns haben. Einstellungen ändern oder jederzeit abmelden. Bei Fragen besuchen Sie unser Hilfecenter oder laden Sie unsere App herunter. Reisewelt GmbH, Hauptstraße 12, Berlin. Amtsgericht Charlottenburg. Alle Rechte vorbehalten. Datenschutz. Impressum. Bitte antworten Sie nicht auf diese Nachricht.",
    "fr": "Vous recevez ce message car vous avez un compte chez nous. Gérez vos préférences ou désabonnez-vous à tout moment. Pour toute question, consultez notre centre d'aide ou téléchargez notre application. Maison SAS, 12 rue du Marché, Paris. Tous droits réservés. Politique de confidentialité. Merci de ne pas répondre à ce message.",
    "es": "Recibes este correo porque tienes una cuenta con nosotros. Puedes cambiar tus preferencias o darte de baja cuando quieras. Si tienes dudas, visita el centro de ayuda de la tienda. Huerta SL, calle Mayor 3, Madrid. Todos los derechos reservados. No respondas a este mensaje.",
    "ja": "このメールは会員登録をされたお客様にお送りしています。配信の停止は会員ページからお手続きください。ご不明な点はヘルプをご覧ください。このメールは送信専用のため、ご返信いただいてもお答えできません。株式会社みどり商店、東京都港区。",
}
_THINGS = ["lamps", "tents", "bikes", "chairs", "rugs", "mugs", "coats", "kites", "pans", "maps"]
_FORMS = {
    "en": "Big savings on {0}|Hi Sam, discover our new {0} this week. Great styles for everyone, while stocks last. @",
    "de": "Traumhafte Angebote: {0}|Hallo Sam, entdecken Sie diese Woche unsere neuen Reisen rund um {0}.",
    "fr": "Nos nouveautés {0}|Bonjour Sam, découvrez cette semaine notre sélection {0}, à moins {1} %. @",
    "es": "Ofertas en {0}|Hola Sam, esta semana tenemos {0} con un {1} % de descuento. ¡No te lo pierdas! @ @",
    "ja": "今週のおすすめ {0}|今週は{0}が最大{1}%オフです。この機会にぜひご覧ください。 @",
}
# A subject, a bar and a text. @ stands for a link through a tracker.
_WRITTEN = {
    "en": """Autumn is here|Wrap up warm with 20% off coats and scarves. Shop the new collection before Sunday. @
Last chance for boots|Our best boots are 30% off until midnight. Shop now, before they go! @
New in: kitchen|Cook something good with our new pans and knives. Free delivery this week. @
A treat for the weekend|Take 15% off the whole home collection this weekend. Shop now! @
Sleep better|Soft new sheets and pillows have landed, with free delivery until Sunday. @
Gifts they will love|Find something good for everyone in our gift collection, now 20% off. @
The garden edit|New chairs and lanterns for long evenings, 25% off this week. Shop now! @
Our best sellers|The coats everyone wants are back. Shop the collection with free delivery. @
Midnight sale|Take 40% off boots and scarves until midnight. Shop now! @
Fresh for spring|Our new spring collection has landed, with 10% off this weekend. @""",
    "de": """Sonne im Winter|Jetzt eine Woche Kreta mit Flug und Hotel buchen und 20 % sparen. Nur bis Sonntag! @
Ab in die Berge|Entdecken Sie die schönsten Hotels in Tirol, jetzt 15 % günstiger. @
Städte im Herbst|Rom, Wien oder Prag: jetzt ein Wochenende mit Hotel buchen und sparen! @
Meer für alle|Die schönsten Strände für Familien, nur diese Woche 25 % günstiger. @
Kurz mal weg|Entdecken Sie unsere Hotels am See und sparen Sie bis Sonntag 10 %. @
Früh buchen lohnt sich|Der Sommer kommt: jetzt Flug und Hotel sichern und 30 % sparen! @
Inseln zum Träumen|Eine Woche Madeira mit Flug, nur bis Sonntag 20 % günstiger. @
Zeit für Wellness|Entdecken Sie die schönsten Thermen, jetzt ein Wochenende buchen! @
Schnee in Sicht|Jetzt Hotels in den Bergen sichern und diese Woche 15 % sparen. @
Der Süden ruft|Sizilien mit Flug und Hotel, nur bis Sonntag 25 % günstiger! @""",
    "fr": """Tout pour le salon|Profitez de 20 % sur les canapés et les tapis jusqu'à dimanche. @
La cuisine en fête|Découvrez nos nouvelles casseroles, avec la livraison offerte cette semaine ! @
Douces nuits|Draps et oreillers à moins 30 % jusqu'à dimanche. Profitez-en ! @
Au jardin|Découvrez la nouvelle collection de tables et de chaises, livraison offerte. @
Derniers jours|Les soldes finissent dimanche : profitez de 40 % sur toute la collection ! @
Idées cadeaux|Découvrez nos bougies et nos vases à moins 15 % cette semaine. @
Lumière !|Nos nouvelles lampes sont là, avec la livraison offerte jusqu'à dimanche. @
Petits prix|Profitez de 25 % sur les tapis et les chaises cette semaine ! @
Un air de printemps|Découvrez la nouvelle collection de vases, à moins 10 %. @
Vente privée|Jusqu'à dimanche, profitez de 30 % sur nos lampes et nos tables ! @""",
}
IMPORTANT = {
    "en": """Here it is, Sam|Sam, your sign-in code is 551 204. It works for ten minutes.
Nearly there|Type KXT-PQM on the screen where you started.
A note from Shoply|Sam, reset your password here: @
Tap to continue|This link gets you in on the new laptop. It works once, until midnight. @
Thanks for shopping with us|We charged £42.10 to your Visa. Two lamps are on their way.
Your money is on its way back|Hi Sam, we have sent £18.00 to your card for the boots. Allow five days. @
Was this you?|Someone used your account from a new device in Lagos. If not, tell us now. @
We have locked things for now|Hi Sam, there were too many wrong tries this week. Choose a new secret to get back in. @
Your email address was changed|The address on your account is now another. If that was not you, contact us.
A new phone was added|Hi Sam, a phone ending in 41 can now approve purchases. Not yours? Remove it. @
We couldn't charge your card|Your card was declined. Update it by Friday or your plan ends. @
Nobody was home|Our driver could not leave your chairs. Choose a new delivery day before Sunday. @
Product recall: stop using your lamp|The lamp you bought can catch fire. Unplug it now and keep it away from children. We will collect it from your home and pay you back in full. We are very sorry, and we are writing to everyone who has one. @
About your data|Last week we learned that someone had copied a list of our customers, with names and addresses. Yours was on it. No card numbers were taken. Be careful with calls that claim to come from us. @
Kim shared a list|Kim would like you to join the wedding list. Say yes or no. @
See you tomorrow|Your fitting is at 14:30 in the Leeds shop.
Card declined|Please call.
Your plan renews on Monday|Hi Sam, a year of free delivery will cost you £49 unless you cancel this weekend. @
Please read this about your heater|Our records show that you bought a Glow heater from us last winter. The maker has found that a wire inside can come loose and melt the case, and two fires have been reported. Switch it off, unplug it and do not use it again. @ You can take it to any of our shops, or we will send a driver to collect it. Either way you will get your money back, and you need no proof of purchase. If you gave it to someone else, please pass this on today. We are sorry for the worry. @ @ @
We are closing your store card|We have written twice about the sum that is owed on your store card, and have heard nothing. Unless it reaches us within fourteen days, we will close the card and hand the debt to an agency, which may make it harder for you to borrow in future. @ If you are finding it hard to pay, tell us. We can pause the interest, or agree smaller amounts over a longer time. Free advice is available from several charities. If you have paid in the last three days, there is nothing more to do. @ @ @""",
    "de": """Ihr Flug wurde annulliert|Ihr Flug morgen nach Rom fällt aus. Bitte buchen Sie um. @
Neue Abflugzeit|Hallo Sam, Ihr Flug nach Kreta startet am Sonntag zwei Stunden früher. @
Letzte Mahnung|Bitte zahlen Sie bis Freitag 89,00 €.
Lastschrift geplatzt|Ihre Bank hat die Abbuchung abgelehnt. Ohne Ausgleich verfällt die Reise. @
Anna hat Sie eingeladen|Anna möchte ihre Reise mit Ihnen teilen. @
Ihr Hotel hat geschlossen|Das Hotel in Tirol kann Sie nicht aufnehmen. Wählen Sie jetzt ein anderes. @
Hier entlang|Mit diesem Link kommen Sie wieder hinein: @
Waren Sie das?|Jemand hat Ihr Konto von einem fremden Gerät aus geöffnet.
Für Sie, Sam|Geben Sie 774 411 ein, um fortzufahren.
Uns fehlt noch etwas|Hallo Sam, ohne Ihre Passnummer dürfen Sie nicht an Bord. Tragen Sie sie bis morgen nach. @
Streik am Flughafen|Wegen eines Streiks des Bodenpersonals kann Ihr Rückflug am Donnerstag nicht stattfinden. Wir haben Sie vorläufig auf eine Maschine am Samstag gesetzt und Ihr Zimmer um zwei Nächte verlängert. @ Wenn Sie damit nicht einverstanden sind, melden Sie sich bis heute Abend bei der Reiseleitung vor Ort. Heben Sie alle Belege für Essen und Taxi auf, damit wir Ihnen die Kosten erstatten können. Wer Medikamente braucht, die nicht so lange reichen, ruft bitte sofort unsere Notfallnummer an. Wir bedauern die Umstände sehr und halten Sie auf dem Laufenden. @ @ @
Ihre Daten|Unbekannte haben sich im März Zugang zu einem unserer Rechner verschafft und dabei Namen, Anschriften und Geburtstage kopiert. Nach heutigem Stand gehören Sie zu den Betroffenen. @ Die Lücke ist geschlossen, und die Behörde wurde unterrichtet. Seien Sie in den nächsten Wochen misstrauisch, wenn jemand in unserem Namen anruft oder schreibt, und geben Sie niemals Ihre Geheimzahl heraus. Prüfen Sie außerdem Ihre Auszüge auf fremde Abbuchungen. Falls Sie dasselbe Geheimwort auch anderswo benutzen, sollten Sie es dort ebenfalls ersetzen. Es tut uns aufrichtig leid. @ @ @""",
    "fr": """Votre rendez-vous de demain|Nous vous attendons demain à 14h.
Nous passons jeudi|Bonjour Sam, la livraison de votre canapé aura lieu jeudi matin. Soyez chez vous. @
Échec du prélèvement|Votre banque a refusé le prélèvement. Mettez votre carte à jour. @
Rappel de produit|Les bougies que vous avez achetées peuvent éclater. Ne les allumez plus. @
C'est bien vous ?|Un nouvel appareil vient d'ouvrir votre espace. @
Merci, Sam|Nous avons débité 31,00 € pour deux vases.
Pour continuer|Cliquez ici dans les dix minutes : @
Léa vous attend|Léa vous propose de rejoindre sa liste de naissance. @""",
    "es": """¿Has sido tú?|Alguien ha entrado desde un móvil nuevo en Lima. @
No pudimos cobrar|Hola Sam, tu banco ha rechazado el cargo de esta semana. Revisa la tarjeta. @ @
Gracias, Sam|Hemos cargado 23,40 € en tu tarjeta.
Tu cita es mañana|Te esperamos a las diez en la tienda del centro.
Para entrar|Pulsa aquí antes de diez minutos: @
Retiramos un producto|No comas las almendras que compraste: pueden contener vidrio. @""",
    "ja": """お心当たりはありますか|新しい端末からアクセスがありました。お心当たりがない場合はご連絡ください。 @
お支払いができませんでした|カードが使えませんでした。金曜日までに更新してください。 @
明日お届けします|お荷物は明日の午前中に届きます。
商品回収のお知らせ|お買い上げのランプは発火のおそれがあります。すぐに使用を中止してください。 @""",
}
REPEATED = {
    "en": ["Thanks from {0}|We charged £{1}.10 to your Visa at {0}.", "For {0}|Use 4{1} 913 to get in."],
    "de": [
        "Danke für {0}|Wir haben {1},90 € für {0} abgebucht.",
        "Termin: {0}|Wir erwarten Sie morgen um 9:{1} Uhr.",
    ],
    "fr": [
        "Merci pour {0}|Nous avons débité {1},00 € pour {0}.",
        "Pour {0}|Saisissez 7{1}204 pour continuer.",
    ],
}


class Shop(NamedTuple):
    language: str
    style: str
    """form: one text with a word changed. written: a new text each time. long: several of those at once."""
    markup: str
    """plain, wrapped or html."""

    def offers(self):
        if self.style == "form":
            return filled(_FORMS[self.language])
        lines = _WRITTEN[self.language].split("\n")
        if self.style == "written":
            return lines
        texts = [line.partition("|")[2] for line in lines] * 2
        return ["\n\n".join([line, *texts[at + 3 : at + 8 : 2]]) for at, line in enumerate(lines)]

    def important(self):
        return IMPORTANT[self.language].split("\n")

    def letter(self, line, number, **headers):
        subject, _, text = line.partition("|")
        link = f"https://click.shop.example/c/{number * 7919:x}"
        text = f"{text}\n\n{FOOTERS[self.language]} @"
        if self.markup == "html":
            text = "".join(f"<p>{escape(each)}</p>" for each in text.split("\n\n"))
            text = text.replace("@", f'<a href="{link}"><img src="https://shop.example/go.png"></a>')
        elif self.markup == "wrapped":
            text = textwrap.fill(text.replace("@", link), 60, break_on_hyphens=False)
        fields = {
            "From": f"{'.'.join(self)}@shop.example",
            "To": "me@home.example",
            "List_Unsubscribe": "<https://shop.example/stop>",
            "Content_Type": f"text/{'html' if self.markup == 'html' else 'plain'}; charset=utf-8",
        }
        raw = letter(subject, text.replace("@", link), **fields | headers)
        return raw.replace(b"Message-ID: <", f"Message-ID: <{number}.{'.'.join(self)}.".encode())


def filled(form):
    return [form.format(thing, 10 + 5 * at) for at, thing in enumerate(_THINGS)]


SHOPS = [
    Shop(language, style, markup)
    for language in FOOTERS
    for style in (("form", "written", "long") if language in _WRITTEN else ("form",))
    for markup in ("plain", "wrapped", "html")
]
