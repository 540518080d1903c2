"""Tables from keys to values, such as vocabularies. `tables_initializer` fills them."""

from tensorgraph.exports import export_all
from tensorgraph.lookup.initializers import (
    KeyValueTensorInitializer as KeyValueTensorInitializer,
    TextFileIndex as TextFileIndex,
    TextFileInitializer as TextFileInitializer,
)
from tensorgraph.lookup.tables import (
    StaticHashTable as StaticHashTable,
    StaticVocabularyTable as StaticVocabularyTable,
)

export_all(globals())
