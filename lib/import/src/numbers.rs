//! Amounts and counts as people write them, scaled as digits and never as floats.

use seckill_domain::{BadValue, Currency, Money};

use crate::{
    DecimalMark,
    sheet::{Cell, Kind},
};

pub fn amount(cell: &Cell, currency: Currency, mark: Option<DecimalMark>) -> Result<Money, String> {
    let mut text = cell.plain();
    if text.starts_with(['.', ',']) {
        text.insert(0, '0');
    }
    let signs = signs(currency);
    let bare = signs.iter().filter_map(|sign| text.strip_prefix(sign).or(text.strip_suffix(sign)));
    let bare = bare.min_by_key(|bare| bare.len()).unwrap_or(&text).trim();
    let expected = format!("an amount in {currency}");
    let places = currency.decimals();
    let minor_units = Decimal::read(bare, cell.kind, mark, &expected)?
        .scaled(places as usize)
        .ok_or_else(|| format!("has too many decimals; {currency} has {places}"))?;
    Money::new(minor_units).map_err(|_| "is too large".into())
}

pub fn count<T>(
    cell: &Cell,
    mark: Option<DecimalMark>,
    new: impl Fn(u64) -> Result<T, BadValue>,
) -> Result<T, String> {
    let decimal = Decimal::read(&cell.plain(), cell.kind, mark, "a whole number")?;
    new(decimal.scaled(0).ok_or("is not a whole number")?).map_err(|rule| rule.to_string())
}

/// What may stand before or after an amount in this currency, in lower case.
fn signs(currency: Currency) -> Vec<String> {
    let code = currency.code().to_lowercase();
    let listed = iso_currency::Currency::from_code(currency.code());
    let mut signs = Vec::from_iter(listed.map(|listed| listed.symbol().symbol.to_lowercase()));
    if signs.iter().any(|sign| sign.ends_with('$')) {
        signs.extend((0..=2).map(|letters| format!("{}$", &code[..letters])));
    }
    let local: &[&str] = match currency.code() {
        "CNY" => &["元", "rmb", "cn¥"],
        "HKD" | "TWD" => &["元"],
        "JPY" => &["円", "jp¥"],
        "KRW" => &["원"],
        "KWD" => &["kd"],
        _ => &[],
    };
    signs.extend(local.iter().map(|sign| sign.to_string()).chain([code]));
    signs
}

#[derive(PartialEq)]
struct Decimal {
    whole: String,
    /// Without trailing zeros.
    fraction: String,
}

impl Decimal {
    /// The one reading that the text has.
    fn read(
        text: &str,
        kind: Kind,
        mark: Option<DecimalMark>,
        expected: &str,
    ) -> Result<Self, String> {
        let (point, comma) = (Self::with_marks(text, '.', ','), Self::with_marks(text, ',', '.'));
        let mark = if kind == Kind::Number { Some(DecimalMark::Point) } else { mark };
        match (point, comma, mark) {
            (None, None, _) if text.starts_with('-') => Err("must not be negative".into()),
            // A spreadsheet saves a narrow cell as it shows it, with digits rounded away.
            (None, None, _)
                if text.contains('e') && text.replace(',', ".").parse::<f64>().is_ok() =>
            {
                Err("is in scientific notation, which may be rounded; write it in full".into())
            }
            (None, None, _) => Err(format!("is not {expected}")),
            (Some(point), Some(comma), None) if point != comma => Err(format!(
                "is ambiguous; pass --decimal-mark point to read it as {point}, or \
                 --decimal-mark comma to read it as {comma}"
            )),
            (Some(decimal), _, None | Some(DecimalMark::Point))
            | (_, Some(decimal), None | Some(DecimalMark::Comma)) => Ok(decimal),
            _ => Err("does not fit the given --decimal-mark".into()),
        }
    }

    fn with_marks(text: &str, decimal_mark: char, group_mark: char) -> Option<Self> {
        let digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
        let (whole, fraction) = text.split_once(decimal_mark).unwrap_or((text, "0"));
        let separator = whole.chars().find(|c| [group_mark, ' ', '\''].contains(c));
        let groups: Vec<_> = whole.split(separator.unwrap_or(group_mark)).collect();
        let well_grouped = match groups.as_slice() {
            // India groups by two above the thousands: 1,23,456.
            [first, middle @ .., last] => {
                (first.len() <= 3 && !first.starts_with('0') && last.len() == 3)
                    && [2, 3].iter().any(|&size| middle.iter().all(|group| group.len() == size))
            }
            _ => true,
        };
        (well_grouped && groups.iter().all(|group| digits(group)) && digits(fraction)).then(|| {
            Self { whole: groups.concat(), fraction: fraction.trim_end_matches('0').into() }
        })
    }

    /// Times ten to the power of `places`, if that is whole. Too large a number saturates.
    fn scaled(&self, places: usize) -> Option<u64> {
        let Self { whole, fraction } = self;
        let digits = format!("{whole}{fraction:0<places$}");
        (fraction.len() <= places).then(|| digits.parse().unwrap_or(u64::MAX))
    }
}

impl std::fmt::Display for Decimal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let point = if self.fraction.is_empty() { "" } else { "." };
        write!(f, "{}{point}{}", self.whole, self.fraction)
    }
}
