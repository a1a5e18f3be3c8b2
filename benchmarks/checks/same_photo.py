"""Finding the same photograph with other text, on the real licences.

Run `python -m benchmarks.checks.same_photo`, and add `--held-out` for the third of the uploads
that is kept out of tuning, and for false matches among all licences. It measures the signatures
alone, or with `--end-to-end` the findings of a batch. Edited pages exist only in memory.
"""

import argparse
import collections
import dataclasses
import io
import itertools
import random
import time
from typing import NamedTuple

import cv2
import msgspec
import numpy as np
import zxingcpp
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import kanhe
from benchmarks.realdata import DATA, encoded, licences, picture_of, uploads
from kanhe.documents.geometry import clipped
from kanhe.documents.loading import load_pages
from kanhe.documents.loading.typeface import font
from kanhe.documents.reader import read_page
from kanhe.documents.same_photo import compare, signature_of
from kanhe.documents.same_photo.comparison import CLEAR_LIGHT, measure
from kanhe.documents.same_photo.hashing import KEY_CHOICES, sketch_distance
from kanhe.documents.same_photo.signature import key_bits
from kanhe.documents.submission import Submission
from kanhe.documents.transcript import transcripts
from kanhe.synth import capture, drawing, merchants

END_TO_END = ("no edit", "one field", "every field", "every value", "every field, cropped")
CHARACTERS = "示例市恒信商贸有限公司虚构路号李明华日用百货销售年月0123456789"


class Licence(NamedTuple):
    name: str
    picture: Image.Image
    fields: list
    """The boxes of the fields that were read."""
    values: list
    """The fields, and every other long line of small print among and below them."""


def read_licence(path):
    reading = read_page(next(load_pages(path.read_bytes())))[0]
    pixels, transcript = reading.page.pixels, next(transcripts(reading))
    height, width = pixels.shape[:2]
    # The box of `authority` is the whole seal, which is no text to retype.
    read = (each for name, each in transcript.document.fields.items() if name != "authority")
    fields = [clipped(each.box, width, height) for each in read]
    strips = [line.strip for line in transcript.lines]
    usual = np.median([strip.height for strip in strips])
    top = min((box[1] for box in fields), default=0.3 * height)
    others = [
        clipped(strip.box, width, height)
        for strip in strips
        if top < strip.y < 0.8 * height
        and strip.height < 1.5 * usual
        and strip.width > 6 * strip.height
    ]
    return Licence(path.name, Image.fromarray(pixels), fields or others[:4], others + fields)


def retyped(picture, boxes, rng):
    """Erases each box with a flat colour or by inpainting, and types into most of them."""
    picture, flat = picture.copy(), rng.random() < 0.5
    for box in boxes:
        patch = np.asarray(picture.crop(box))
        paper, ink = (tuple(map(int, each)) for each in np.percentile(patch, (70, 2), (0, 1)))
        picture.paste(paper if flat else _without_ink(patch), box)
    for left, top, right, bottom in boxes:
        if rng.random() < 0.85:
            size = max(6, min(round(0.75 * (bottom - top)), max(picture.size) // 50))
            count = max(2, round(rng.uniform(0.7, 1.15) * (right - left) / size))
            text = "".join(rng.choices(CHARACTERS, k=count))
            ImageDraw.Draw(picture).text((left, (top + bottom) / 2), text, ink, font(size), "lm")
    return picture


def _without_ink(patch):
    small = cv2.resize(patch, (max(1, 24 * patch.shape[1] // len(patch)), 24), None, 0, 0, 3)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    ink = cv2.dilate(cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1], None)
    return Image.fromarray(cv2.resize(cv2.inpaint(small, ink, 3, 0), patch.shape[1::-1]))


def resized_jpeg(picture, rng):
    scale = rng.uniform(0.5, 1.5)
    size = [round(side * scale) for side in picture.size]
    picture = picture.resize(size, rng.choice([Image.BILINEAR, Image.BICUBIC, Image.LANCZOS]))
    return encoded(picture, "JPEG", quality=rng.randint(50, 95))


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def cropped(picture, rng):
    left, top, right, bottom = (rng.uniform(0, 0.04) * side for side in picture.size * 2)
    return picture.crop((left, top, picture.width - right, picture.height - bottom))


def with_margin(picture, rng):
    margins = tuple(round(rng.uniform(0.01, 0.08) * side) for side in picture.size * 2)
    return ImageOps.expand(picture, margins, rng.choice(["white", "black", "grey"]))


def rotated(picture, rng):
    angle = rng.choice([-1, 1]) * rng.uniform(0.5, 2)
    return picture.rotate(angle, Image.BILINEAR, rng.random() < 0.5, fillcolor="white")


def brightened(picture, rng):
    return ImageEnhance.Brightness(picture).enhance(
        1 + rng.choice([-1, 1]) * rng.uniform(0.05, 0.2)
    )


CHANGES = {
    "no edit": (lambda each, rng: [], ()),
    "one field": (lambda each, rng: [rng.choice(each.fields)], ()),
    "every field": (lambda each, rng: each.fields, ()),
    "every value": (lambda each, rng: each.values, ()),
    "every field, cropped": (lambda each, rng: each.fields, (cropped,)),
    "every field, margin": (lambda each, rng: each.fields, (with_margin,)),
    "every field, rotated": (lambda each, rng: each.fields, (rotated,)),
    "every field, brightness": (lambda each, rng: each.fields, (brightened,)),
    "every field, rotated, cropped, brightness": (
        lambda each, rng: each.fields,
        (rotated, cropped, brightened),
    ),
}


def changed(licence, change):
    """The edited page as a JPEG file, and the edited boxes in the pixels of the original."""
    rng = random.Random(f"{licence.name}/{change}")
    choose, steps = CHANGES[change]
    picture = retyped(licence.picture, boxes := choose(licence, rng), rng)
    for step in steps:
        picture = step(picture, rng)
    return resized_jpeg(picture, rng), boxes


def electronic_licences(blank, qr_box, count):
    """Licences as one bureau's system would issue them: only the values and the QR code differ."""
    rng = random.Random(0)
    left, top, right, bottom = qr_box
    for _ in range(count):
        picture = retyped(blank.picture, blank.values, rng)
        address = f"http://example.com/index.html?code=91449999MA5K3T{rng.randrange(10_000):04}"
        code = zxingcpp.create_barcode(address, zxingcpp.BarcodeFormat.QRCode, ec_level="L")
        symbol = Image.fromarray(np.asarray(code.to_image(scale=8, add_quiet_zones=False)))
        picture.paste(symbol.resize((right - left, bottom - top), Image.BILINEAR), qr_box)
        yield decoded(resized_jpeg(picture, rng))


def demo_blank():
    """The flat demo licence with the boxes of some values, and the box of its QR code."""
    values = [(380, 430, 660, 455), (380, 482, 660, 508), (1040, 430, 1250, 455)]
    picture = Image.open(DATA / "cn-specimens" / "business_01.png").convert("RGBA").convert("RGB")
    return Licence("demo", picture, values, values), (1163, 263, 1275, 375)


def specimens(count):
    """Pictures of different synthetic licences, which share their paper, print and seal."""
    rng = random.Random(0)
    for style in itertools.islice(itertools.cycle(capture.STYLES.values()), count):
        form = drawing.licence(merchants.invent_business(rng), drawing.CREAM, drawing.RED_INK)
        yield capture.photograph(form, style, rng).pixels


def under_one_lamp(pictures):
    """Flat scans as if each had been photographed in the same place, under the same light."""
    light = np.random.default_rng(0).uniform(0.55, 0.95, (4, 4)).astype(np.float32)
    for picture in pictures:
        shade = cv2.resize(light, picture.size, interpolation=cv2.INTER_CUBIC).clip(0, 1)
        yield (np.asarray(picture) * shade[..., None]).astype(np.uint8)


def found(new, earlier):
    """The match, if the index would also have fetched the earlier page."""
    return compare(new, earlier) if new.query_marks() & earlier.marks() else None


def box_quality(boxes, edits, scale):
    """Pairs of a count and its total: edits touched, edited area covered, boxes on an edit."""
    edits, boxes = np.multiply(edits, scale)[:, None], np.reshape(boxes, (1, -1, 4))
    sides = np.minimum(edits[..., 2:], boxes[..., 2:]) - np.maximum(edits[..., :2], boxes[..., :2])
    overlaps = sides.clip(0).prod(axis=2) / (edits[..., 2:] - edits[..., :2]).prod(axis=2)
    edited, boxed = overlaps.shape
    touched, covered = overlaps.any(axis=1).sum(), overlaps.sum(axis=1).clip(0, 1).sum()
    return np.array([touched, edited, covered, edited, overlaps.any(axis=0).sum(), boxed])


def print_recall(real, signatures):
    lit = np.array([each.light >= CLEAR_LIGHT for each in signatures])
    print(f"\nFound by marks and comparison: all {len(lit)}, {lit.sum()} unevenly lit, the rest")
    for change, (_, steps) in CHANGES.items():
        hits, quality = [], np.zeros(6)
        for licence, earlier in zip(real, signatures, strict=True):
            data, edits = changed(licence, change)
            pixels = decoded(data)
            hits.append(bool(match := found(signature_of(pixels), earlier)))
            if match and edits and not steps:
                quality += box_quality(match.boxes, edits, pixels.shape[1] / licence.picture.width)
        hits = np.array(hits)
        line = f"  {change:42}{hits.mean():7.1%}{hits[lit].mean():7.1%}{hits[~lit].mean():7.1%}"
        if quality[1::2].all():
            touched, covered, right = quality[::2] / quality[1::2]
            line += (
                f"   edits touched {touched:.0%}, covered {covered:.0%}; boxes on one {right:.0%}"
            )
        print(line)


def print_templates():
    paths = sorted((DATA / "filled-templates").glob("*.jpg"))
    pages = [(path.name[0], signature_of(np.asarray(picture_of(path)))) for path in paths]
    counts = collections.Counter(
        (blank == other, bool(found(new, earlier)))
        for (blank, new), (other, earlier) in itertools.combinations(pages, 2)
    )
    print(
        f"\nFilled templates: {counts[True, True]} pairs of one blank found,"
        f" {counts[True, False]} missed, {counts[False, True]} pairs of two blanks matched"
    )


def print_false_matches(title, signatures, names=None):
    """Every pair is compared, whether or not it shares a mark."""
    pairs = list(
        itertools.combinations(zip(signatures, names or itertools.count(), strict=False), 2)
    )
    matched = [(a, b) for (one, a), (other, b) in pairs if compare(one, other)]
    sharing = sum(bool(one.query_marks() & other.marks()) for (one, _), (other, _) in pairs)
    print(f"  {title}: {len(matched)} of {len(pairs)} match, {sharing} share a mark", *matched[:9])
    near = [each for (one, _), (other, _) in pairs if (each := measure(one, other))]
    if names and near:
        print(
            f"    the closest, each by itself: print {max(each.print for each in near):.2f},"
            f" shading {max(each.shading for each in near):.2f},"
            f" seal {max(each.seal for each in near):.2f},"
            f" shift {min(each.shift for each in near):.4f}"
        )


def expected_candidates(signatures):
    """How many of a million such licences would share a mark with a new one.

    Too few pairs collide to count them. If a share d of two views' bits differ, a key of k bits
    is equal with the chance (1 - d)^k. Every key that could be chosen is counted, which errs high.
    The few closest pairs make most of the sum, so it gives only the order of magnitude.
    """
    chances = [
        min(
            1,
            sum(
                KEY_CHOICES * (1 - sketch_distance(one.sketch, other.sketch)) ** key_bits(one.name)
                for one, other in itertools.product(new.views, earlier.views)
                if one.name == other.name
            ),
        )
        for new, earlier in itertools.combinations(signatures, 2)
    ]
    return 1e6 * np.mean(chances)


def print_costs(real, signatures):
    pages = [np.asarray(each.picture) for each in real]
    large = cv2.resize(pages[0], (3000, 4000))
    pairs = list(itertools.combinations(signatures, 2))
    for title, work, items in (
        ("a signature", signature_of, pages),
        ("a signature of 12 megapixels", signature_of, [large] * 20),
        ("comparing different pictures", lambda pair: compare(*pair), pairs),
        ("comparing a match", lambda each: compare(each, each), signatures),
    ):
        start = time.process_time()
        for item in items:
            work(item)
        print(f"CPU time of {title}: {(time.process_time() - start) / len(items) * 1e3:.2f} ms")
    sizes = [len(msgspec.msgpack.encode(each)) for each in signatures]
    print(f"MessagePack bytes: median {np.median(sizes):.0f}, most {max(sizes)}")


def reuse_findings(assessor, files):
    """The high findings of reuse for each file, in a batch in which each has its own merchant."""
    submissions = (
        dataclasses.replace(Submission.of_files(file), id=name, merchant=name)
        for name, file in files
    )
    return {
        result.submission: [
            each
            for each in result.all_findings
            if "reused" in each.code and each.severity == "high"
        ]
        for result in assessor.assess_all(submissions)
    }


def print_end_to_end(paths, to_edit):
    """Each kind of copy has its own batch, so that a copy can match only an original."""
    originals = {path: (f"{path.parent.name}/{path.name}", path) for path in paths}
    with kanhe.Assessor("none") as assessor:
        matched = [
            (name, each.code, each.other_submission)
            for name, findings in reuse_findings(assessor, originals.values()).items()
            for each in findings
        ]
        print(f"High findings among {len(paths)} real licences: {len(matched)}", *matched)
    real, earlier = [read_licence(path) for path in to_edit], [originals[e] for e in to_edit]
    print(f"\nOf {len(real)} copies, those with photo_reused, and with any high finding of reuse")
    # Without the cache, nothing of an edited page is written to disk.
    with kanhe.Assessor("none", cache=False) as assessor:
        for change in END_TO_END:
            copies = ((str(n), changed(each, change)[0]) for n, each in enumerate(real))
            results = reuse_findings(assessor, itertools.chain(earlier, copies))
            codes = [
                {each.code for each in results[str(n)] if each.other_submission == name}
                for n, (name, _) in enumerate(earlier)
            ]
            photo, high = sum("photo_reused" in each for each in codes), sum(map(bool, codes))
            print(f"  {change:24}{photo:4}{photo / len(real):7.1%}{high:6}{high / len(real):7.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--end-to-end", action="store_true")
    parser.add_argument("--first", type=int, help="use only this many tuning files, for a trial")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    tuning = [row["path"] for row in uploads(False) + licences()][: options.first]
    held_out = [row["path"] for row in uploads(True)] if options.held_out else []
    paths, edited = tuning + held_out, slice(len(tuning) if held_out else 0, None)
    if options.end_to_end:
        print_end_to_end(paths, paths[edited])
        return
    real = [read_licence(path) for path in paths]
    signatures = [signature_of(np.asarray(each.picture)) for each in real]
    print_recall(real[edited], signatures[edited])
    print_templates()
    print("\nFalse matches")
    print_false_matches("real licences", signatures, [each.name for each in real])
    flat = [each.picture for each, its in zip(real, signatures, strict=True) if its.light < 0.002]
    for title, pages in (
        ("flat scans under one lamp", under_one_lamp(flat)),
        ("electronic licences of one bureau", electronic_licences(*demo_blank(), 100)),
        ("synthetic specimens", specimens(150)),
    ):
        print_false_matches(title, [signature_of(each) for each in pages])
    print(f"\nCandidates among a million: about {expected_candidates(signatures):.0f} at most")
    print_costs(real, signatures)


if __name__ == "__main__":
    main()
