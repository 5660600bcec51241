//! Units for sizes and alignments, so that bits and bytes cannot be confused.

use std::ops::{Add, AddAssign, Mul, Sub};

/// A size or an offset in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Size(u32);

/// An alignment in bytes, which is a power of two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u32);

impl Size {
    /// Zero bytes.
    pub const ZERO: Self = Self(0);

    /// A size of `bytes` bytes.
    pub const fn from_bytes(bytes: u32) -> Self {
        Self(bytes)
    }

    /// The smallest size that contains `bits` bits.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits.div_ceil(8))
    }

    /// The size in bytes.
    pub const fn bytes(self) -> u32 {
        self.0
    }

    /// The size in bits.
    pub const fn bits(self) -> u32 {
        self.0 * 8
    }

    /// Rounds up to a multiple of `align`.
    pub const fn align_to(self, align: Align) -> Self {
        Self(self.0.next_multiple_of(align.0))
    }

    /// Whether this is a multiple of `align`.
    pub const fn is_aligned(self, align: Align) -> bool {
        self.0.is_multiple_of(align.0)
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<u32> for Size {
    type Output = Self;

    fn mul(self, count: u32) -> Self {
        Self(self.0 * count)
    }
}

impl Align {
    /// An alignment of 4 bytes.
    pub const FOUR: Self = Self(4);
    /// An alignment of 8 bytes.
    pub const EIGHT: Self = Self(8);
    /// An alignment of 16 bytes.
    pub const SIXTEEN: Self = Self(16);

    /// An alignment of `bytes` bytes.
    pub const fn from_bytes(bytes: u32) -> Self {
        Self(bytes)
    }

    /// The smallest alignment that is at least `size`.
    pub const fn from_size(size: Size) -> Self {
        Self(size.0.next_power_of_two())
    }

    /// The alignment in bytes.
    pub const fn bytes(self) -> u32 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::{Align, Size};

    #[test]
    fn conversions_round_up() {
        assert_eq!(Size::from_bits(65), Size::from_bytes(9));
        assert_eq!(Size::from_bytes(9).align_to(Align::EIGHT), Size::from_bytes(16));
        assert_eq!(Align::from_size(Size::from_bytes(12)), Align::SIXTEEN);
        assert!(Size::ZERO.is_aligned(Align::SIXTEEN) && !Size::from_bytes(12).is_aligned(Align::EIGHT));
    }
}
