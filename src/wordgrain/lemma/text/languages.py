"""Contractions of seven languages, for treebanks that give their words but not how they are written."""

from typing import NamedTuple


class Language(NamedTuple):
    markers: str  # common words, by which training data is recognised
    contractions: str  # written=first+second
    endings: str = ""  # split off a word's end: those with an apostrophe always, others after a verb
    hosts: str = ""  # how such a verb ends
    elisions: str = ""  # split off a word's start
    abbreviations: str = ""


def _joined(first: str, stem: str, articles: str) -> str:
    """`_joined("de", "d", "o a")` gives `do=de+o da=de+a`; an article may be written:meant."""
    spellings = (article.partition(":") for article in articles.split())
    return " ".join(f"{stem}{written}={first}+{meant or written}" for written, _, meant in spellings) + " "


def _clitics(first: str, second: str) -> str:
    return " ".join(f"{one}+{other}" for one in first.split() for other in second.split())


_ITALIAN = "l:il llo:lo lla:la ll':l' i gli lle:le"
_PORTUGUESE = "o a os as um uma ele ela eles elas este esta estes estas esse essa esses essas isto isso aquele aquela"

LANGUAGES = {
    "en": Language(
        markers="the of and to is",
        contractions="cannot=can+not gonna=gon+na wanna=wan+na gotta=got+ta outta=out+ta dont=do+nt doesnt=does+nt "
        "didnt=did+nt cant=ca+nt isnt=is+nt wasnt=was+nt havent=have+nt wouldnt=would+nt couldnt=could+nt "
        "im=i+m ive=i+ve youre=you+re theyre=they+re thats=that+s whats=what+s theres=there+s heres=here+s "
        "hes=he+s shes=she+s",
        endings="n't 's 'm 're 've 'll 'd",
        abbreviations="mr. mrs. ms. dr. prof. st. jr. sr. vs. etc. inc. ltd. corp. dept. approx. fig. vol.",
    ),
    "es": Language(
        markers="el y los las en",
        contractions="del=de+el al=a+el",
        endings="me te se nos os lo la los las le les " + _clitics("me te se nos", "lo la los las le les"),
        hosts="ar er ir ír ando endo",
        abbreviations="sr. sra. srta. dr. dra. ud. uds. etc. pág. núm. ee. uu. aprox.",
    ),
    "de": Language(
        markers="der die und das ist",
        contractions="am=an+dem ans=an+das aufs=auf+das beim=bei+dem durchs=durch+das fürs=für+das im=in+dem "
        "ins=in+das übers=über+das ums=um+das vom=von+dem zum=zu+dem zur=zu+der",
        endings="'s",
        abbreviations="dr. prof. bzw. usw. ca. nr. vgl. ggf. evtl. str.",
    ),
    "fr": Language(
        markers="le les et est une",
        contractions="au=à+le aux=à+les du=de+le auquel=à+lequel auxquels=à+lesquels auxquelles=à+lesquelles "
        "duquel=de+lequel desquels=de+lesquels desquelles=de+lesquelles",
        endings="-je -tu -il -elle -on -nous -vous -ils -elles -ce -t-il -t-elle -t-on "
        "-moi -toi -lui -leur -le -la -les -y -en",
        elisions="c' d' j' l' m' n' s' t' qu' jusqu' lorsqu' puisqu'",
        abbreviations="mme. dr. etc. cf. av. env.",
    ),
    "it": Language(
        markers="il di che è per",
        contractions="".join(
            _joined(*pair, _ITALIAN) for pair in [("di", "de"), ("a", "a"), ("da", "da"), ("in", "ne"), ("su", "su")]
        )
        + "col=con+il coi=con+i",
        endings="mi ti si ci vi lo la li le ne gli " + _clitics("me te se ce ve glie", "lo la li le ne"),
        hosts="ar er ir ando endo",
        elisions="l' d' c' un' quest' quell' dell' all' dall' nell' sull'",
        abbreviations="sig. dott. prof. ecc. art. pag.",
    ),
    "pl": Language(
        markers="się w nie że jest",
        contractions="",
        endings="m em ś eś śmy ście by " + _clitics("by", "m ś śmy ście"),
        hosts="ł ła ło li ły",
    ),
    "pt": Language(
        markers="o em os não uma",
        contractions=_joined("de", "d", _PORTUGUESE)
        + _joined("em", "n", _PORTUGUESE)
        + _joined("por", "pel", "o a os as")
        + "ao=a+o aos=a+os à=a+a às=a+as",
        endings="-me -te -se -nos -lhe -lhes -o -a -os -as -lo -la -los -las -no -na -nas -vos -mo -ma -lho -lha",
        abbreviations="sr. sra. dr. dra. prof. etc. pág.",
    ),
}
