"""Tiny tokenizers with the pipelines of real ones, and awkward text to try them on."""

import functools
import itertools
import random
import unicodedata
from collections import Counter

CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LLAMA3 = (
    CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN = LLAMA3.replace("{1,3}", "")
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
TEKKEN = (
    rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}*{LOWER}+|[^\r\n\p{{L}}\p{{N}}]?{UPPER}+{LOWER}*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

WORDS = (
    "the The THE then there and an a I it is in ing hello Hello world tokenizer do not "
    "'s 'S 't 're 'VE 'm 'll 'Ll 'd '\u017f n't ' '' . ... , ! ? - -- _ ## # $ ( ) / < > | "
    "0 1 12 123 1234567 3.14 \u0663\u0664 \xb2 \xbd \u2167 caf\xe9 cafe\u0301 \xc5 \u212b \u212a "
    "\u0130 \u0131 \xdf \u1e9e \ufb01 \u039f\u0394\u039f\u03a3 \u043c\u0438\u0440 "
    "\u4e16\u754c \u3053\u3093 \uf900 \U00020000 \ud55c\uae00 \u1112\u1161\u11ab \uac00\u11a7 "
    "\u0928\u092e\u0938\u094d\u0924\u0947 \u0958 \u0e2a\u0e27\u0e31 \u05e9\u05b8\u05c1 "
    "\u0301 \u0323 \u0307\u0323 \u0344 \u0345 \u0338 \u0f73 \u24b6 \u2581 \u2581\u2581 \u0120 "
    "\U0001f600 \U0001f468\u200d\U0001f469 \u2764\ufe0f \U0001fae9 \U0002ebf0 \U000105c0 "
    "\u200b \u180e \ufeff \xad \ufffd \ue000 \U0010ffff \x00 \x01 \x7f <0x41> <0xE2>"
).split(" ")
SPACES = [*" " * 12, "  ", "    ", "\n", "\n\n", "\r\n", " \n ", *"\t\v\f\x1c\x85\xa0\u2028\u3000"]
# The two lines of `tokenizers`, 0.x and 1.x, agree on characters that are this old.
OLD_CHARACTERS = [
    character
    for character in map(chr, range(0x3400))
    if unicodedata.ucd_3_2_0.category(character) == unicodedata.category(character) != "Cn"
]


def awkward_strings(count, extras=(), seed=0):
    rng = random.Random(seed)
    extras = [*extras, *(text[:-1] for text in extras), *(text.upper() for text in extras)]
    pools = [WORDS, SPACES, extras or WORDS, OLD_CHARACTERS]

    def fragment():
        repeats = rng.choices([1, 2, 5, 110], [400, 20, 10, 1])[0]
        return rng.choice(rng.choices(pools, [10, 7, 2, 2])[0]) * repeats

    return ["".join(fragment() for _ in range(rng.randrange(14))) for _ in range(count)]


# The other planes are empty or private, and the ranges left out are all ideographs.
BLOCKS = [(0, 0x4F00), (0x9F00, 0xD800), (0xF8F0, 0x20010), (0x2A600, 0x2A800), (0x2B700, 0x2BA00)]
BLOCKS += [(0x2CE00, 0x2CF00), (0x2EB00, 0x2FB00), (0x31300, 0x31400), (0x32300, 0x32400)]
BLOCKS += [(0xE0000, 0xE0200), (0xFFFF0, 0x100010)]
CHARACTERS = [chr(code) for block in BLOCKS for code in range(*block)]


def every_character(pattern):
    """Texts with the pattern filled in with each character, and with its decomposition."""
    cases = [pattern.format(c, unicodedata.normalize("NFD", c)) for c in CHARACTERS]
    return ["".join(cases[start : start + 64]) for start in range(0, len(cases), 64)]


PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
UNPRINTABLE = [byte for byte in range(256) if byte not in PRINTABLE]
BYTE_CHARACTERS = {byte: chr(byte) for byte in PRINTABLE} | {
    byte: chr(256 + index) for index, byte in enumerate(UNPRINTABLE)
}
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def as_bytes(text):
    return "".join(BYTE_CHARACTERS[byte] for byte in text.encode())


def with_marks(text):
    return text.replace(" ", "\u2581")


@functools.cache
def learn_merges(spell):
    """They cross every kind of boundary, so that a wrong split gives other ids."""
    rng = random.Random(1)
    common = WORDS + SPACES
    words = [list(spell("".join(rng.choices(common, k=3)))) for _ in range(500)]
    words += [list(spell(text)) for text in ["<s>", "</s>", "<|end|>", "1234567", " " * 8] * 20]
    merges = []
    for _ in range(20):
        pairs = Counter(pair for word in words for pair in itertools.pairwise(word))
        best = [pair for pair, _ in pairs.most_common(40)]
        merges += [pair for pair in best if pair not in merges]
        for word in words:
            for index in reversed(range(len(word) - 1)):
                if tuple(word[index : index + 2]) in best:
                    word[index : index + 2] = [word[index] + word[index + 1]]
    return merges


def numbered(tokens):
    return {token: index for index, token in enumerate(dict.fromkeys(tokens))}


def bpe(first_tokens, spell, **settings):
    merges = learn_merges(spell)
    tokens = [*first_tokens, *(token for a, b in merges for token in (a, b, a + b))]
    return {"type": "BPE", "vocab": numbered(tokens), "merges": merges, **settings}


def byte_bpe(first_tokens=(), **settings):
    return bpe([*first_tokens, *BYTE_CHARACTERS.values()], as_bytes, **settings)


def sentence_piece(byte_tokens=BYTE_TOKENS, **settings):
    settings = {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True, **settings}
    return bpe(["<unk>", "<s>", "</s>", *byte_tokens, "\u2581"], with_marks, **settings)


def word_piece():
    parts = [*(a + b for a, b in learn_merges(str)), *WORDS, *OLD_CHARACTERS[::2]]
    parts += sorted(set("".join(WORDS) + unicodedata.normalize("NFD", "".join(WORDS).lower())))
    tokens = ["[UNK]", "[CLS]", "[SEP]", "[MASK]", "do not", *parts, *("##" + p for p in parts)]
    return {
        "type": "WordPiece",
        "vocab": numbered(tokens),
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }


def added(content, *flags):
    names = ["special", "normalized", "single_word", "lstrip", "rstrip"]
    return {"content": content} | {name: name in flags for name in names}


def specials(*contents):
    return [added(content, "special") for content in contents]


def tokenizer(model, added_tokens=(), **parts):
    new_ids = itertools.count(len(model["vocab"]))
    vocabulary = model["vocab"]
    added_tokens = [
        {"id": vocabulary[text] if (text := token["content"]) in vocabulary else next(new_ids)}
        | token
        for token in added_tokens
    ]
    absent = dict.fromkeys(["normalizer", "pre_tokenizer", "post_processor", "decoder"])
    return {"version": "1.0", "added_tokens": added_tokens, **absent, **parts, "model": model}


def part(kind, **settings):
    return {"type": kind, **settings}


def byte_level(use_regex=True, add_prefix_space=False):
    return part(
        "ByteLevel", add_prefix_space=add_prefix_space, trim_offsets=True, use_regex=use_regex
    )


def split(regex, behavior="Isolated", invert=False):
    return part("Split", pattern={"Regex": regex}, behavior=behavior, invert=invert)


def then_bytes(*pre_tokenizers, use_regex=False):
    return part("Sequence", pretokenizers=[*pre_tokenizers, byte_level(use_regex)])


def metaspace(scheme, splits):
    return part("Metaspace", replacement="\u2581", prepend_scheme=scheme, split=splits)


def replace(pattern, content):
    return part("Replace", pattern={"String": pattern}, content=content)


def template(before, after, ids):
    def items(names):
        return [{"SpecialToken": {"id": name, "type_id": 0}} for name in names]

    single = [*items(before), {"Sequence": {"id": "A", "type_id": 0}}, *items(after)]
    return part(
        "TemplateProcessing",
        single=single,
        pair=[*single, {"Sequence": {"id": "B", "type_id": 1}}],
        special_tokens={n: {"id": n, "ids": [ids[n]], "tokens": [n]} for n in before + after},
    )


def bert_normalizer(**settings):
    usual = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None}
    return part("BertNormalizer", **usual | settings)


def byte_tokenizer(pre_tokenizer, added_tokens=(), model=None, **parts):
    model = model or byte_bpe()
    return tokenizer(
        model, added_tokens, pre_tokenizer=pre_tokenizer, decoder=byte_level(), **parts
    )


def gpt2():
    merges = [" ".join(pair) for pair in learn_merges(as_bytes)]
    model = byte_bpe(["<|end|>"]) | {"merges": merges, "continuing_subword_prefix": ""}
    end = added("<|end|>", "special", "normalized")
    return byte_tokenizer(byte_level(), [end], model, post_processor=byte_level())


def smollm2():
    digits = part("Digits", individual_digits=True)
    return byte_tokenizer(then_bytes(digits, use_regex=True), specials("<|end|>", "<|im_start|>"))


def llama3():
    unreachable = ["<s>", *(as_bytes(" " + word) for word in WORDS)]
    model = byte_bpe(unreachable, ignore_merges=True)
    processor = part("Sequence", processors=[byte_level(), template(["<s>"], [], model["vocab"])])
    tokens = specials("<s>", "<|eot_id|>")
    return byte_tokenizer(then_bytes(split(LLAMA3)), tokens, model, post_processor=processor)


def qwen():
    tokens = [*specials("<|im_start|>", "<|im_end|>"), added("<think>"), added("</think>")]
    return byte_tokenizer(then_bytes(split(QWEN)), tokens, normalizer=part("NFC"))


def tekken():
    return byte_tokenizer(then_bytes(split(TEKKEN)), specials("[INST]", "[/INST]"))


FLAGGED = [
    added("<mask>", "special", "lstrip"),
    added("<right>", "special", "rstrip"),
    added("<both>", "lstrip", "rstrip", "normalized"),
    added("<both>s", "normalized"),
    added("word", "single_word"),
    added("W\u0151rd\u0146", "single_word", "normalized"),
    added("<a b>"),
    added("b><"),
]


def roberta():
    processor = part("RobertaProcessing", cls=["<s>", 0], sep=["</s>", 1])
    processor |= {"trim_offsets": True, "add_prefix_space": True}
    tokens = specials("<s>", "</s>") + FLAGGED
    model = byte_bpe(["<s>", "</s>"])
    return byte_tokenizer(byte_level(True, True), tokens, model, post_processor=processor)


def llama_like(model=None, more_tokens=(), **parts):
    model = model or sentence_piece()
    strip = part("Strip", content=" ", start=1, stop=0)
    decoders = [replace("\u2581", " "), part("ByteFallback"), part("Fuse"), strip]
    usual = {
        "decoder": part("Sequence", decoders=decoders),
        "post_processor": template(["<s>"], [], model["vocab"]),
    }
    return tokenizer(model, [*specials("<unk>", "<s>", "</s>"), *more_tokens], **usual | parts)


def llama2():
    steps = [part("Prepend", prepend="\u2581"), replace(" ", "\u2581")]
    return llama_like(more_tokens=FLAGGED, normalizer=part("Sequence", normalizers=steps))


def mistral():
    return llama_like(more_tokens=FLAGGED, pre_tokenizer=metaspace("first", False))


def metaspace_with_unknowns():
    marks = metaspace("always", True)
    return llama_like(sentence_piece([], byte_fallback=False), pre_tokenizer=marks, decoder=marks)


def bert(lowercase):
    model = word_piece()
    return tokenizer(
        model,
        specials("[UNK]", "[CLS]", "[SEP]", "[MASK]") + FLAGGED,
        normalizer=bert_normalizer(lowercase=lowercase),
        pre_tokenizer=part("BertPreTokenizer"),
        post_processor=template(["[CLS]"], ["[SEP]"], model["vocab"]),
        decoder=part("WordPiece", prefix="##", cleanup=True),
    )


BPE_FAMILIES = {
    make.__name__: make for make in [gpt2, smollm2, llama3, qwen, tekken, roberta, llama2, mistral]
} | {"metaspace": metaspace_with_unknowns}
FAMILIES = BPE_FAMILIES | {"bert_uncased": lambda: bert(True), "bert_cased": lambda: bert(False)}


CORNERS = {
    "some bytes missing": lambda: llama_like(
        sentence_piece(BYTE_TOKENS[:0xD0], fuse_unk=False), pre_tokenizer=metaspace("never", True)
    ),
    "no unknown token": lambda: llama_like(sentence_piece([], unk_token=None), decoder=None),
    "the first character removed": lambda: llama_like(
        more_tokens=[added("the", "normalized")],
        normalizer=part(
            "Sequence", normalizers=[part("NFC"), replace("\n", ""), replace("''", "'")]
        ),
        pre_tokenizer=metaspace("first", True),
    ),
    "whitespace tokens": lambda: byte_tokenizer(
        then_bytes(part("Digits", individual_digits=False), split("e|a", "Removed")),
        [added("  "), added("\n", "rstrip"), added("a", "rstrip"), added("\t", "normalized")],
    ),
    "lower case": lambda: byte_tokenizer(
        byte_level(),
        [added("THE", "normalized", "special")],
        normalizer=part("Sequence", normalizers=[part("NFD"), part("Lowercase")]),
    ),
}


def strings_for(description, count=10_000):
    return awkward_strings(count, [token["content"] for token in description["added_tokens"]])
