"""The words that give a description its structure, by language. Entries are in lower case, with | between them."""

from dataclasses import dataclass, fields
from functools import cached_property


@dataclass(frozen=True, kw_only=True)
class Connectives:
    both: str
    either: str
    but: str = ""
    """Ends an exclusion."""
    excludes: str = ""
    excludes_last: str = ""
    """Excludes what stands before it."""
    examples: str = ""
    opens: str = ""
    """Leads to the subject. With nothing but `filler` before it, all of that is left out."""
    speaker: str = ""
    """Filler that shows the words around it to be about the user, and not yet about the subject."""
    wants: str = ""
    """Leads to the subject, but only after a `speaker`: "love songs" has no filler."""
    filler: str = ""
    padding: str = ""
    """Like `filler`, and also left out at the end of a phrase."""
    all: str = ""
    by: str = ""
    prepositions: str = ""
    """What stands on one side of these holds for a whole list on the other."""
    between: str = ""
    """The "and" that follows joins the two sides of one thing."""
    articles: str = ""
    common: str = ""
    """These only help to tell the language."""

    @cached_property
    def roles(self) -> dict[tuple[str, ...], frozenset[str]]:
        """The names of the fields that each entry is in."""
        roles: dict[tuple[str, ...], frozenset[str]] = {}
        for field in fields(self):
            for entry in filter(str.strip, getattr(self, field.name).split("|")):
                words = tuple(entry.split())
                roles[words] = roles.get(words, frozenset()) | {field.name}
        return roles


CONNECTIVES = {
    "en": Connectives(
        both="and | & | as well as | but also | and also",
        either="or | and/or | nor | /",
        but="but | though | although | however | just | only",
        excludes="""not | no | never | without | except | except for | excluding | exclude | minus | apart from
            | other than | rather than | instead of | unless | nothing | none of | neither | skip the | ignore
            | leave out | don't | do not | i don't | i do not | i'm not | i am not""",
        examples="""such as | e.g. | eg | for example | for instance | including | especially | in particular
            | particularly | mainly | mostly | including but not limited to""",
        opens="""about | on | regarding | concerning | covering | related to | to do with | interested in
            | interest in | looking for | show me | send me | give me | find me | mentioning | that mention
            | that mentions | not only | not just""",
        speaker="""i | i'm | i'd | i've | we | we're | me | my | am | is | what's | be | keep | stay
            | let me | i don't | i do not | i'm not | i am not""",
        wants="""want | like | love | enjoy | follow | following | study | studying | need | read | reading | see
            | track | tracking | monitor | watch | know | learn | hear | find | get | into | researching""",
        filler="""are | it | it's | would | do | to | care | tell | up | date | all | any | new | latest | recent
            | very | really | also | work | working | research | information | items | reports | studies | only
            | just | that | which | what | when | whenever | there | going | more | out | have | an eye""",
        padding="""news | papers | articles | stories | posts | updates | preprints | publications | anything
            | everything | something | stuff | things | please | thanks | etc | too | at all | though""",
        all="anything | everything | all",
        by="by | written by | authored by",
        prepositions="for | in | with | on | from | at | against | during | using | via | about | that | which",
        between="between | both",
        articles="the | a | an | any | other",
        common="of | over | per | non | van",
    ),
    "de": Connectives(
        both="und | sowie | & | sondern auch",
        either="oder | bzw. | noch | /",
        but="aber | sondern | jedoch | nur",
        excludes="""nicht | nichts | kein | keine | keinen | keinem | keiner | ohne | außer | ausser | ausgenommen
            | weder | abgesehen von | mit ausnahme von""",
        examples="z.b. | z. b. | zum beispiel | etwa | insbesondere | vor allem | besonders | einschließlich",
        opens="""über | zu | zum | zur | zum thema | rund um | mich für | interessiert | interessieren | möchte
            | will | suche | nicht nur""",
        filler="ich | mich | interessiere | gern | gerne | neue | neues | aktuelle | forschung | berichte | auch",
        padding="nachrichten | artikel | beiträge | meldungen | arbeiten | alles | bitte | lesen | wissen | usw",
        all="alles",
        by="von",
        prepositions="für | in | im | mit | bei | aus | gegen | über | zu | zum | zur",
        between="zwischen",
        articles="der | die | das | den | dem | ein | eine | einen",
    ),
    "fr": Connectives(
        both="et | ainsi que | & | mais aussi",
        either="ou | ni | /",
        but="mais | seulement",
        excludes="pas | pas de | pas d' | sans | sauf | excepté | hormis | rien | à part | aucun | aucune",
        examples="par exemple | comme | tels que | telles que | notamment | surtout | y compris | en particulier",
        opens="sur | concernant | à propos de | intéresse à | intéresse au | intéresse aux | veux | aime | cherche",
        filler="je | j' | m' | ne | ce qui | des | les | nouvelles | recherches | aussi",
        padding="actualités | articles | infos | publications | tout | merci | s' il vous plaît | svp | etc",
        all="tout",
        by="par | de | d'",
        prepositions="pour | dans | en | avec | contre | chez | sur",
        between="entre",
        articles="le | la | les | l' | un | une | du | des | à | au | aux",
    ),
    "es": Connectives(
        both="y | e | así como | &",
        either="o | u | ni | /",
        but="pero | sino | solo",
        excludes="no | sin | excepto | salvo | menos | nada | nada de",
        examples="por ejemplo | como | especialmente | sobre todo | incluyendo",
        opens="sobre | acerca de | interesa | interesan | quiero | busco",
        filler="me | las | los | leer | también",
        padding="noticias | artículos | publicaciones | todo | por favor | gracias | etc",
        all="todo",
        by="por | de",
        prepositions="para | en | con | contra | sobre",
        between="entre",
        articles="el | la | los | las | un | una",
    ),
    "pt": Connectives(
        both="e | bem como | &",
        either="ou | nem | /",
        but="mas | só",
        excludes="não | sem | exceto | excepto | menos | nada | nada de",
        examples="por exemplo | como | especialmente | sobretudo | incluindo",
        opens="sobre | acerca de | interesse em | quero | procuro",
        filler="eu | tenho | ler | também",
        padding="notícias | artigos | publicações | tudo | por favor | obrigado | etc",
        all="tudo",
        by="por | de",
        prepositions="para | em | no | na | com | contra | sobre",
        between="entre",
        articles="o | a | os | as | um | uma",
    ),
    "it": Connectives(
        both="e | ed | nonché | &",
        either="o | oppure | né | /",
        but="ma | solo",
        excludes="non | senza | tranne | eccetto | escluso | niente",
        examples="per esempio | ad esempio | come | soprattutto | in particolare",
        opens="su | sul | sulla | sui | sulle | riguardo a | interessa | interessano | voglio | cerco",
        filler="mi | le | gli | leggere | anche",
        padding="notizie | articoli | pubblicazioni | tutto | per favore | grazie | ecc",
        all="tutto",
        by="di",
        prepositions="per | in | con | contro | nel | nella | su",
        between="tra | fra",
        articles="il | lo | la | i | gli | le | l' | un | una",
    ),
    "nl": Connectives(
        both="en | evenals | &",
        either="of | noch | /",
        but="maar | alleen",
        excludes="niet | geen | niets | zonder | behalve",
        examples="bijvoorbeeld | zoals | vooral | met name",
        opens="over | geïnteresseerd in | wil | zoek",
        filler="ik | ben | graag | ook",
        padding="nieuws | artikelen | berichten | alles | lezen | alsjeblieft | enz",
        all="alles",
        by="van | door",
        prepositions="voor | in | met | tegen | bij | over",
        between="tussen",
        articles="de | het | een",
    ),
    "ru": Connectives(
        both="и | а также",
        either="или | либо | ни | /",
        but="но | а | только",
        excludes="не | без | кроме | ничего | за исключением",
        examples="например | такие как | особенно | в том числе | включая",
        opens="о | об | про | интересует | интересуют | интересно | хочу",
        filler="я | меня | мне | читать",
        padding="новости | статьи | публикации | всё | все | пожалуйста",
        all="всё | все",
        by="автора",
        prepositions="для | в | с | на | против",
        between="между",
    ),
    # These two have no spaces, so an entry must be one that no common word holds.
    "ja": Connectives(
        both="および | 及び | と | や",
        either="または | 又は | もしくは | /",
        but="ただし",
        excludes_last="を除く | は除く | 以外の | 以外 | は不要 | は除外 | はいらない",
        padding="について | に関する | のニュース | ニュース | の記事 | 記事 | に興味があります",
    ),
    "zh": Connectives(
        both="以及 | 和 | 与",
        either="或者 | 或 | /",
        but="但是 | 但",
        excludes="不包括 | 不要 | 不含 | 除了 | 排除",
        excludes_last="除外",
        examples="例如 | 比如 | 尤其是",
        opens="关于 | 有关 | 我想看 | 我对",
        padding="的新闻 | 的文章 | 的论文 | 感兴趣",
    ),
}
