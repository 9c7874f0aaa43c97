"""Detects modules whose default strings are not in English, the language of generated labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from screenlens.android.sources import GradleModule, ProjectFile
from screenlens.android.xml.parser import XmlDocument

# Words that are common in apps, and that occur only in English or only in other languages.
_ENGLISH_WORDS = """the and to of is you your with for this not from are be has was will cancel
    settings save delete search back close add edit share open new show please sign"""
_NON_ENGLISH_WORDS = """der das und nicht ein eine mit ist sie zu bitte einstellungen abbrechen
    speichern suchen
    de la el los las una para por que con del cancelar guardar buscar ajustes eliminar
    le les des une et pour vous votre est annuler enregistrer rechercher supprimer
    il di che della annulla salva cerca impostazioni um uma voce salvar pesquisar sair
    het een van niet voor annuleren opslaan zoeken instellingen och att inte og ikke avbryt
    yang dan untuk tidak anda batal simpan cari pengaturan bir ve iptal kaydet ayarlar
    nie jest na anuluj zapisz szukaj ustawienia ei ja peruuta asetukset"""
_IS_ENGLISH_BY_WORD = {
    **dict.fromkeys(_ENGLISH_WORDS.split(), True),
    **dict.fromkeys(_NON_ENGLISH_WORDS.split(), False),
}
_DECLARED_LOCALE_VOTES = 10**9
_LAST_LATIN_CHARACTER = "\u024f"


def find_non_english_modules(
    values: Mapping[ProjectFile, XmlDocument], modules: set[GradleModule]
) -> set[GradleModule]:
    """Return the members of `modules` whose default strings are not in English.

    A `tools:locale` attribute overrides the strings' votes. A module without votes gets those of
    the entire project.

    Args:
        values: The project's parsed `values` files.
        modules: The modules to classify.
    """
    votes: dict[GradleModule, Counter[bool]] = defaultdict(Counter)
    for source, document in values.items():
        if source.qualifiers:
            continue
        if locale := document.root.attributes.get("tools:locale"):
            votes[source.module][bool(re.match(r"en\b|en_", locale))] += _DECLARED_LOCALE_VOTES
        for element in document.root.children:
            attributes = element.attributes
            is_generated = "alt_" in attributes.get("name", "")
            if (
                element.tag == "string"
                and attributes.get("translatable") != "false"
                and not is_generated
            ):
                votes[source.module].update(_collect_english_votes(element.text))
    project_votes = sum(votes.values(), Counter[bool]())
    tallies = {module: votes[module] or project_votes for module in modules}
    return {module for module, tally in tallies.items() if tally[False] > max(tally[True], 1)}


def _collect_english_votes(text: str) -> list[bool]:
    """Return the votes of one string: True for English, False for another language.

    A module needs two votes against English, so one loanword is not decisive. Text in a non-Latin
    script gets two votes.
    """
    words = re.findall(r"[^\W\d_]+", "" if text.lstrip().startswith("@") else text.lower())
    votes = [_IS_ENGLISH_BY_WORD.get(word, None if word.isascii() else False) for word in words]
    english_count, other_count = votes.count(True), votes.count(False)
    is_other_script = any(max(word) > _LAST_LATIN_CHARACTER for word in words)
    return (
        [english_count > other_count] * (1 + is_other_script)
        if english_count != other_count
        else []
    )
