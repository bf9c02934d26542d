//! A shop's colour, and the shades that keep text readable beside it.

use std::{fmt, str::FromStr};

/// WCAG asks for 4.5 against the background. Coloured text also stands on pale tints, so it needs
/// more than that against white.
const TEXT_CONTRAST_ON_WHITE: f64 = 5.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour([u8; 3]);

impl Colour {
    const BLACK: Self = Self([0; 3]);
    const WHITE: Self = Self([255; 3]);

    /// Replaces the storefront's own colours.
    pub(crate) fn style_sheet(self) -> String {
        let (on_it, as_text) = (self.text_on_it(), self.as_text());
        format!(
            ":root {{ --accent: {self}; --flame: {self}; --on-accent: {on_it}; \
             --accent-text: {as_text}; }}\n"
        )
    }

    /// One of black and white has a contrast of at least 4.5 with any colour.
    fn text_on_it(self) -> Self {
        let is_dark = self.contrast(Self::WHITE) >= self.contrast(Self::BLACK);
        if is_dark { Self::WHITE } else { Self::BLACK }
    }

    /// The colour, darkened until it can be read on the page.
    fn as_text(mut self) -> Self {
        while self.contrast(Self::WHITE) < TEXT_CONTRAST_ON_WHITE {
            self.0 = self.0.map(|channel| channel - channel.div_ceil(20));
        }
        self
    }

    /// The contrast ratio of WCAG 2, from 1 to 21.
    fn contrast(self, other: Self) -> f64 {
        let (one, other) = (self.luminance() + 0.05, other.luminance() + 0.05);
        one.max(other) / one.min(other)
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|channel| match f64::from(channel) / 255.0 {
            dim @ ..=0.04045 => dim / 12.92,
            bright => ((bright + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

impl FromStr for Colour {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let channels =
            text.strip_prefix('#').and_then(|digits| const_hex::decode_to_array(digits).ok());
        let channels = channels.filter(|_| text.len() == "#rrggbb".len());
        channels.map(Self).ok_or("must be # and six hexadecimal digits, such as #0a7d4f")
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", const_hex::encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_readable_on_any_colour_and_in_any_colour() {
        let steps = || (0..=255).step_by(15);
        for red in steps() {
            for (green, blue) in steps().flat_map(|green| steps().map(move |blue| (green, blue))) {
                let colour = Colour([red, green, blue]);
                assert!(colour.contrast(colour.text_on_it()) >= 4.5, "{colour}");
                assert!(colour.as_text().contrast(Colour([0xf0; 3])) >= 4.5, "{colour}");
            }
        }
    }

    #[test]
    fn only_six_hexadecimal_digits_are_a_colour() {
        assert_eq!("#0A7d4f".parse::<Colour>().unwrap().to_string(), "#0a7d4f");
        for text in ["red", "0a7d4f", "#fff", "#0x0a7d4f", "#0a7d4f;", "#gggggg"] {
            assert!(text.parse::<Colour>().is_err(), "{text}");
        }
    }
}
