//! The values that random bits rarely produce: signed zeros, infinities, denormals, NaNs and integer extremes.

use super::test_vector::low_bits;
use crate::codegen::LeafField;
use crate::model::ScalarKind;
use crate::targets::FloatFormat;

/// The number of special values of each type.
pub const SPECIAL_VALUE_COUNT: usize = 4;

/// Returns the special value `index` of `leaf`'s type, or `None` for a bool or a pointer.
pub fn get_special_value(leaf: &LeafField, index: usize) -> Option<u128> {
    let index = index % SPECIAL_VALUE_COUNT;
    match leaf.scalar_layout.class {
        ScalarKind::Float(format) => Some(list_special_floats(format)[index]),
        ScalarKind::Int { .. } => Some([1 << (leaf.bits - 1), low_bits(leaf.bits - 1), 0, low_bits(leaf.bits)][index]),
        ScalarKind::Bool | ScalarKind::Pointer => None,
    }
}

/// Negative zero, a quiet NaN with a payload, the smallest denormal and negative infinity. There is no signalling NaN,
/// which an x87 load makes quiet.
fn list_special_floats(format: FloatFormat) -> [u128; SPECIAL_VALUE_COUNT] {
    let (exponent_bits, fraction_bits) = match format {
        FloatFormat::Half => (5, 10),
        FloatFormat::BFloat16 => (8, 7),
        FloatFormat::Single => (8, 23),
        // The double-double's first double, at the lower address, has the value. The second is zero.
        FloatFormat::Double | FloatFormat::DoubleDouble => (11, 52),
        FloatFormat::X87 => (15, 63),
        FloatFormat::Quad => (15, 112),
    };
    // x87 stores the integer bit between the fraction and the exponent.
    let significand_bits = fraction_bits + u32::from(format == FloatFormat::X87);
    let sign = 1 << (exponent_bits + significand_bits);
    let infinity = (sign - 1) & !low_bits(fraction_bits);
    let quiet_bit = 1 << (fraction_bits - 1);
    [sign, infinity | quiet_bit | 0b10101, 1, sign | infinity]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_floats_have_their_classes() {
        let [zero, nan, denormal, infinity] =
            list_special_floats(FloatFormat::Single).map(|bits| f32::from_bits(bits as u32));
        assert!(zero == 0.0 && zero.is_sign_negative() && nan.is_nan() && denormal.is_subnormal());
        assert_eq!(infinity, f32::NEG_INFINITY);
        assert_eq!(list_special_floats(FloatFormat::X87)[3], 0xffff_8000_0000_0000_0000);
    }
}
