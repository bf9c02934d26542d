//! The columns of a file of offers, and what people call them.

pub const REQUIRED: [&str; 6] = ["sku", "title", "price", "currency", "starts_at", "ends_at"];

/// In the order of an export, each with its common Chinese headers.
const COLUMNS: [(&str, &[&str]); 27] = [
    ("id", &[]),
    ("sale", &["场次", "场次名称", "活动名称"]),
    ("sku", &["商品编码", "商品编号", "商家编码", "货号", "商品货号", "商品sku", "sku编码"]),
    ("title", &["商品名称", "商品标题", "商品名", "名称", "标题", "品名"]),
    ("variant_sku", &["规格编码", "规格编号", "规格sku"]),
    ("variant_title", &["规格", "规格名称"]),
    ("variants", &[]),
    ("list_price", &["原价", "划线价", "市场价", "吊牌价"]),
    (
        "price",
        &[
            "秒杀价",
            "秒杀价格",
            "活动价",
            "活动价格",
            "抢购价",
            "促销价",
            "特价",
            "优惠价",
            "价格",
            "售价",
        ],
    ),
    ("currency", &["币种", "货币"]),
    ("stock", &["库存", "库存数量", "秒杀库存", "活动库存", "秒杀数量", "数量"]),
    ("per_buyer_limit", &["限购", "每人限购", "限购数", "限购数量", "每人限购数量"]),
    ("starts_at", &["开始时间", "活动开始时间", "秒杀开始时间", "开抢时间"]),
    ("ends_at", &["结束时间", "活动结束时间", "秒杀结束时间"]),
    ("image_url", &["图片", "图片链接", "图片地址", "商品图片", "主图"]),
    ("max_lapsed_orders", &[]),
    ("payment_window_seconds", &["付款时限(秒)", "支付时限(秒)"]),
    ("payment_grace_seconds", &[]),
    ("draw_at", &["抽签时间", "开奖时间"]),
    ("draw_randomness", &[]),
    ("waiting_list", &["候补", "允许候补"]),
    ("audience_claims", &[]),
    ("audience_list", &["买家名单"]),
    ("note", &["备注"]),
    ("metadata", &[]),
    ("rehearsal", &[]),
    ("exported_as", &[]),
];

pub fn all() -> impl Iterator<Item = &'static str> {
    COLUMNS.iter().map(|(name, _)| *name)
}

/// A header without its case, spaces and hyphens.
pub fn key(header: &str) -> String {
    let mut text = crate::sheet::plain(header);
    text.retain(|c| !matches!(c, ' ' | '_' | '-' | '.' | '*' | ':'));
    text
}

/// The column that a header's key names. Units that change no value may follow a Chinese header.
pub fn named(key: &str) -> Option<&'static str> {
    let units = ["(元)", "(件)", "(必填)", "(选填)"];
    let bare = units.iter().find_map(|unit| key.strip_suffix(unit)).unwrap_or(key);
    let is_named = |(name, chinese): &&(&str, &[&str])| {
        name.chars().filter(|&c| c != '_').eq(key.chars()) || chinese.contains(&bare)
    };
    COLUMNS.iter().find(is_named).map(|(name, _)| *name)
}

/// Whether a header's key looks like a slip for this column, or like its name cut short.
pub fn resembles(key: &str, name: &str) -> bool {
    let chinese = COLUMNS.iter().filter(|it| it.0 == name).flat_map(|it| it.1);
    let mut long = chinese.filter(|it| it.chars().count() >= 4 && key.len() <= it.len() + 4);
    if long.any(|header| strsim::osa_distance(key, header) <= 1) {
        return true;
    }
    let name = name.replace('_', "");
    let slips = match name.len() {
        ..4 => 0,
        4..10 => 1,
        _ => 2,
    };
    let is_cut_short = name.starts_with(key) && (key.len() >= 8 || key == "draw");
    is_cut_short || (key.len() <= name.len() + slips && strsim::osa_distance(key, &name) <= slips)
}
