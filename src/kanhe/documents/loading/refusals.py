"""Why a file gives no pages. Each text continues "The file NAME ..."."""

from kanhe._base.languages import Bilingual
from kanhe.documents.limits import MAX_PAGES, MAX_PIXELS

UNKNOWN_FORMAT = Bilingual(
    "is not a picture or a PDF; send JPEG, PNG, WebP, GIF, TIFF, BMP or PDF",
    "不是图片或 PDF，请提交 JPEG、PNG、WebP、GIF、TIFF、BMP 或 PDF 格式的文件",
)
HEIC = Bilingual(
    "is a HEIC picture; send it as JPEG (on an iPhone: Settings, Camera, Formats, Most Compatible)",
    "是 HEIC 图片，请改用 JPEG 格式提交（苹果手机可在“设置 > 相机 > 格式”中选择“兼容性最佳”）",
)
OFD = Bilingual(
    "is an OFD document; export it as PDF, or send a photo or scan",
    "是 OFD 文档，请导出为 PDF，或提交照片、扫描件",
)
PASSWORD = Bilingual(
    "is a password-protected PDF; send a copy without a password, or a photo or scan",
    "是设有密码的 PDF，请提交不带密码的副本，或提交照片、扫描件",
)
DAMAGED_PICTURE = Bilingual("is damaged or cut short ({})", "已损坏或不完整，请重新上传")
DAMAGED_PDF = Bilingual(
    "is a damaged PDF, or one that was cut short", "是已损坏或不完整的 PDF，请重新上传"
)
NO_PAGES = Bilingual("has no pages", "没有任何页面")
TOO_MANY_PAGES = Bilingual(
    f"has {{}} pages; the limit is {MAX_PAGES}", f"有 {{}} 页，最多允许 {MAX_PAGES} 页"
)
TOO_MANY_PIXELS = Bilingual(
    f"has more than the limit of {MAX_PIXELS // 10**6} megapixels",
    f"超过了 {MAX_PIXELS / 10**8:g} 亿像素的上限",
)
