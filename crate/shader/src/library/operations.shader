// The operations that WGSL lacks, or allows to be far less accurate than libm's.
// NaN and infinity are told by their bits, since a driver may assume that floats are finite.

func @mul_high_u32(%a: i32, %b: i32) -> i32 {
  %a_lo = and i32 %a, 0xffff
  %a_hi = lshr i32 %a, 16
  %b_lo = and i32 %b, 0xffff
  %b_hi = lshr i32 %b, 16
  %first = add i32 (mul i32 %a_hi, %b_lo), (lshr i32 (mul i32 %a_lo, %b_lo), 16)
  %second = add i32 (mul i32 %a_lo, %b_hi), (and i32 %first, 0xffff)
  return (add i32 (add i32 (mul i32 %a_hi, %b_hi), (lshr i32 %first, 16)), (lshr i32 %second, 16))
}

// Ordered like the magnitudes, with infinity at 0x7f800000 and NaNs above it.
func @magnitude_bits(%x: f32) -> i32 {
  return (and i32 (bitcast f32 %x to i32), 0x7fffffff)
}

func @is_nan(%x: f32) -> bool {
  return (ult i32 0x7f800000, (call @magnitude_bits(%x)))
}

func @is_infinite(%x: f32) -> bool {
  return (eq i32 (call @magnitude_bits(%x)), 0x7f800000)
}

func @is_finite(%x: f32) -> bool {
  return (ult i32 (call @magnitude_bits(%x)), 0x7f800000)
}

// A finite magnitude is digits * 2^exponent.
func @unpack(%x: f32) -> i32, i32 {
  %bits = call @magnitude_bits(%x)
  %biased = lshr i32 %bits, 23
  %subnormal = eq i32 %biased, 0
  %digits = select i32 %subnormal, %bits, (or i32 (and i32 %bits, 0x7fffff), 0x800000)
  return %digits, (select i32 %subnormal, -149, (sub i32 %biased, 150))
}

// x * 2^n, for n from -370 to 370.
func @scale(%x: f32, %n: i32) -> f32 {
  %third = ashr i32 (mul i32 %n, 21846), 16
  %factor = bitcast i32 (shl i32 (add i32 %third, 127), 23) to f32
  %last = bitcast i32 (shl i32 (add i32 (sub i32 %n, (add i32 %third, %third)), 127), 23) to f32
  return (fmul (fmul (fmul %x, %factor), %factor), %last)
}

func @copysign_f32(%x: f32, %sign: f32) -> f32 {
  %bit = and i32 (bitcast f32 %sign to i32), 0x80000000
  return (bitcast i32 (or i32 (call @magnitude_bits(%x)), %bit) to f32)
}

func @round_f32(%x: f32) -> f32 {
  %whole = ftrunc %x
  %away = fle 0.5, (fabs (fsub %x, %whole))
  return (select f32 %away, (fadd %whole, (copysign 1.0, %x)), %whole)
}

func @fmin_f32(%x: f32, %y: f32) -> f32 {
  return (select f32 (or bool (call @is_nan(%y)), (flt %x, %y)), %x, %y)
}

func @fmax_f32(%x: f32, %y: f32) -> f32 {
  return (select f32 (or bool (call @is_nan(%x)), (flt %x, %y)), %y, %x)
}

// Exact: divides the digits as integers, eight places at a time.
func @fmod_f32(%x: f32, %y: f32) -> f32 {
  %x_digits, %x_exponent = call @unpack(%x)
  %y_digits, %y_exponent = call @unpack(%y)
  %divisor = select i32 (eq i32 %y_digits, 0), 1, %y_digits
  %first = urem i32 %x_digits, %divisor
  %digits: i32 = loop (%rest: i32 = %first, %places: i32 = (sub i32 %x_exponent, %y_exponent)) {
    if (sle i32 %places, 0) {
      exit_loop %rest
    }
    %step = select i32 (slt i32 %places, 8), %places, 8
    continue (urem i32 (shl i32 %rest, %step), %divisor), (sub i32 %places, %step)
  }
  %reduced = copysign (call @scale((sitofp i32 %digits to f32), %y_exponent)), %x
  %is_small = ult i32 (call @magnitude_bits(%x)), (call @magnitude_bits(%y))
  %bad_divisor = or bool (eq i32 %y_digits, 0), (call @is_nan(%y))
  %is_undefined = or bool %bad_divisor, (not bool (call @is_finite(%x)))
  return (select f32 %is_undefined, NaN, (select f32 %is_small, %x, %reduced))
}

func @remainder_f32(%x: f32, %y: f32) -> f32 {
  %step = fabs %y
  %half = fmul %step, 0.5
  %rest = fmod (fabs %x), (fadd %step, %step)
  %once = fsub %rest, %step
  %beyond = select f32 (fle %half, %once), (fsub %once, %step), %once
  %nearest = select f32 (flt %half, %rest), %beyond, %rest
  %signed = select f32 (slt i32 (bitcast f32 %x to i32), 0), (fneg %nearest), %nearest
  return %signed
}

func @is_normal(%x: f32) -> bool {
  return (ult i32 (sub i32 (call @magnitude_bits(%x)), 0x800000), 0x7f000000)
}

// Shifts right, and keeps a last bit set if any set bit was lost.
func @shift_sticky(%low: i32, %high: i32, %count: i32) -> i32, i32 {
  %whole = or i64 (zext i32 %low to i64), (shl i64 (zext i32 %high to i64), 32)
  %by = zext i32 (select i32 (ult i32 %count, 63), %count, 63) to i64
  %kept = lshr i64 %whole, %by
  %sticky = or i64 %kept, (zext bool (ne i64 (shl i64 %kept, %by), %whole) to i64)
  return (trunc i64 %sticky to i32), (trunc i64 (lshr i64 %sticky, 32) to i32)
}

// Exact, where WGSL's may round twice: adds the digits as 64-bit integers.
func @fma_f32(%a: f32, %b: f32, %c: f32) -> f32 {
  %a_digits, %a_exponent = call @unpack(%a)
  %b_digits, %b_exponent = call @unpack(%b)
  %c_digits, %c_exponent = call @unpack(%c)
  %product = shl i64 (mul i64 (zext i32 %a_digits to i64), (zext i32 %b_digits to i64)), 14
  %product_exponent = sub i32 (add i32 %a_exponent, %b_exponent), 14
  %addend_exponent = sub i32 %c_exponent, 38
  %exponent = select i32 (slt i32 %product_exponent, %addend_exponent), %addend_exponent, %product_exponent
  %product_high = trunc i64 (lshr i64 %product, 32) to i32
  %p_low, %p_high = call @shift_sticky((trunc i64 %product to i32), %product_high, (sub i32 %exponent, %product_exponent))
  %q_low, %q_high = call @shift_sticky(0, (shl i32 %c_digits, 6), (sub i32 %exponent, %addend_exponent))
  %p = or i64 (zext i32 %p_low to i64), (shl i64 (zext i32 %p_high to i64), 32)
  %q = or i64 (zext i32 %q_low to i64), (shl i64 (zext i32 %q_high to i64), 32)
  %p_negative = slt i32 (xor i32 (bitcast f32 %a to i32), (bitcast f32 %b to i32)), 0
  %q_negative = slt i32 (bitcast f32 %c to i32), 0
  %sum = add i64 (select i64 %p_negative, (sub i64 0, %p), %p), (select i64 %q_negative, (sub i64 0, %q), %q)
  %exact = call @scale((sitofp i64 %sum to f32), %exponent)
  %normal_product = and bool (call @is_normal(%a)), (call @is_normal(%b))
  %special = select f32 (and bool %normal_product, (call @is_infinite(%c))), %c, (fadd (fmul %a, %b), %c)
  return (select f32 (and bool %normal_product, (call @is_normal(%c))), %exact, %special)
}

// e^r - 1 by its Taylor series, for |r| up to about ln(2) / 2.
func @expm1_near_zero(%r: f32) -> f32 {
  %p5 = fadd (fmul (fadd (fmul %r, 0.0001984127), 0.0013888889), %r), 0.008333334
  %p2 = fadd (fmul (fadd (fmul (fadd (fmul %p5, %r), 0.041666668), %r), 0.16666667), %r), 0.5
  return (fadd %r, (fmul (fmul %r, %r), %p2))
}

// Keeps NaN.
func @clamp_magnitude(%x: f32, %limit: f32) -> f32 {
  return (select f32 (flt %limit, (fabs %x)), (copysign %limit, %x), %x)
}

// e^r * 2^n.
func @scaled_exp(%r: f32, %n: f32) -> f32 {
  return (call @scale((fadd (call @expm1_near_zero(%r)), 1.0), (fptosi f32 %n to i32)))
}

func @exp_f32(%x: f32) -> f32 {
  %bounded = call @clamp_magnitude(%x, 110.0)
  %n = rint (fmul %bounded, 1.442695)
  // ln(2) in two parts, the first short enough to multiply exactly.
  %r = fadd (fsub %bounded, (fmul %n, 0.693359375)), (fmul %n, 0.00021219444)
  return (call @scaled_exp(%r, %n))
}

func @exp2_f32(%x: f32) -> f32 {
  %bounded = call @clamp_magnitude(%x, 160.0)
  %n = rint %bounded
  return (call @scaled_exp((fmul (fsub %bounded, %n), 0.6931472), %n))
}

func @expm1(%x: f32) -> f32 {
  %n = rint (fmul %x, 1.442695)
  %r = fadd (fsub %x, (fmul %n, 0.693359375)), (fmul %n, 0.00021219444)
  %power = call @scale(1.0, (fptosi f32 %n to i32))
  return (fadd (fmul (call @expm1_near_zero(%r)), %power), (fsub %power, 1.0))
}

// For |x| = m * 2^k with m between sqrt(1/2) and sqrt(2), gives k and ln(m).
func @log_parts(%x: f32) -> f32, f32 {
  %digits, %exponent = call @unpack(%x)
  %offset = sub i32 (bitcast f32 (sitofp i32 %digits to f32) to i32), 0x3f3504f3
  %f = fsub (bitcast i32 (add i32 (and i32 %offset, 0x7fffff), 0x3f3504f3) to f32), 1.0
  // ln(1 + f) = 2 atanh(s) = f - s (f - tail)
  %s = fdiv %f, (fadd %f, 2.0)
  %z = fmul %s, %s
  %series = fadd (fmul (fadd (fmul (fadd (fmul %z, 0.22222222), 0.2857143), %z), 0.4), %z), 0.6666667
  %log = fsub %f, (fmul %s, (fsub %f, (fmul %series, %z)))
  return (sitofp i32 (add i32 (ashr i32 %offset, 23), %exponent) to f32), %log
}

// The logarithm, if x is positive and finite.
func @log_cases(%x: f32, %log: f32) -> f32 {
  %bits = bitcast f32 %x to i32
  %beyond = select f32 (eq i32 %bits, 0x7f800000), %x, NaN
  %nonzero = select f32 (ult i32 %bits, 0x7f800000), %log, %beyond
  return (select f32 (eq i32 (call @magnitude_bits(%x)), 0), -inf, %nonzero)
}

func @log_f32(%x: f32) -> f32 {
  %k, %log = call @log_parts(%x)
  return (call @log_cases(%x, (fadd (fmul %k, 0.693359375), (fsub %log, (fmul %k, 0.00021219444)))))
}

func @log2_f32(%x: f32) -> f32 {
  %k, %log = call @log_parts(%x)
  return (call @log_cases(%x, (fadd %k, (fmul %log, 1.442695))))
}

func @log10_f32(%x: f32) -> f32 {
  %k, %log = call @log_parts(%x)
  %small = fadd (fmul %log, 0.4342945), (fmul %k, 0.000248745664)
  return (call @log_cases(%x, (fadd (fmul %k, 0.30078125), %small)))
}

// |x|^y, for finite operands and x not zero.
func @positive_power(%x: f32, %y: f32) -> f32 {
  %is_small_whole = and bool (feq (ftrunc %y), %y), (and bool (fle 0.0, %y), (fle %y, 32.0))
  %power: f32 = if %is_small_whole {
    // Multiplying keeps exact results exact.
    %all: f32 = loop (%product: f32 = 1.0, %base: f32 = (fabs %x), %n: i32 = (fptosi f32 %y to i32)) {
      if (eq i32 %n, 0) {
        exit_loop %product
      }
      %more = select f32 (eq i32 (and i32 %n, 1), 0), %product, (fmul %product, %base)
      continue %more, (fmul %base, %base), (lshr i32 %n, 1)
    }
    exit_if %all
  } else {
    // y log2|x| = y k + y log2(m), with y split so that both products with k are exact.
    %k, %log = call @log_parts(%x)
    %y_high = bitcast i32 (and i32 (bitcast f32 %y to i32), 0xfffff000) to f32
    %rest = fmul %y, (fmul %log, 1.442695)
    %total = fmul %y, (fadd %k, (fmul %log, 1.442695))
    %whole = rint (call @clamp_magnitude(%total, 160.0))
    %fraction = fadd (fadd (fsub (fmul %y_high, %k), %whole), %rest), (fmul (fsub %y, %y_high), %k)
    %r = select f32 (flt (fabs %total), 160.0), (fmul %fraction, 0.6931472), 0.0
    exit_if (call @scaled_exp(%r, %whole))
  }
  return %power
}

func @pow_f32(%x: f32, %y: f32) -> f32 {
  %is_whole = feq (ftrunc %y), %y
  %half = fmul %y, 0.5
  %is_odd = and bool %is_whole, (not bool (feq (ftrunc %half), %half))
  %is_extreme = or bool (or bool (feq %x, 0.0), (call @is_infinite(%x))), (call @is_infinite(%y))
  %extreme = select f32 (eq bool (flt 1.0, (fabs %x)), (flt 0.0, %y)), inf, 0.0
  %ordinary = select f32 (and bool (flt %x, 0.0), (not bool %is_whole)), NaN, (call @positive_power(%x, %y))
  %magnitude = select f32 %is_extreme, (select f32 (feq %x, -1.0), 1.0, %extreme), %ordinary
  %signed = select f32 %is_odd, (copysign %magnitude, %x), %magnitude
  %checked = select f32 (or bool (call @is_nan(%x)), (call @is_nan(%y))), NaN, %signed
  return (select f32 (or bool (feq %y, 0.0), (feq %x, 1.0)), 1.0, %checked)
}

func @cbrt_f32(%x: f32) -> f32 {
  %size = fabs %x
  %guess = exp2 (fmul (log2 %size), 0.33333334)
  %step = fmul (fsub (fdiv %size, (fmul %guess, %guess)), %guess), 0.33333334
  return (select f32 (call @is_normal(%x)), (copysign (fadd %guess, %step), %x), %x)
}

func @hypot_f32(%x: f32, %y: f32) -> f32 {
  %digits, %exponent = call @unpack((fmax (fabs %x), (fabs %y)))
  %a = call @scale(%x, (sub i32 0, %exponent))
  %b = call @scale(%y, (sub i32 0, %exponent))
  %length = call @scale((sqrt (fadd (fmul %a, %a), (fmul %b, %b))), %exponent)
  return (select f32 (or bool (call @is_infinite(%x)), (call @is_infinite(%y))), inf, %length)
}

func @sinh_f32(%x: f32) -> f32 {
  %size = fabs %x
  %t = call @expm1((call @clamp_magnitude(%size, 20.0)))
  %near = fmul (fadd %t, (fdiv %t, (fadd %t, 1.0))), 0.5
  %root = exp (fmul %size, 0.5)
  return (copysign (select f32 (flt %size, 20.0), %near, (fmul (fmul %root, 0.5), %root)), %x)
}

func @cosh_f32(%x: f32) -> f32 {
  %size = fabs %x
  %is_near = flt %size, 20.0
  %e = exp (select f32 %is_near, %size, (fmul %size, 0.5))
  return (select f32 %is_near, (fmul (fadd %e, (fdiv 1.0, %e)), 0.5), (fmul (fmul %e, 0.5), %e))
}

func @tanh_f32(%x: f32) -> f32 {
  %t = call @expm1((fmul (call @clamp_magnitude((fabs %x), 10.0)), 2.0))
  return (copysign (fdiv %t, (fadd %t, 2.0)), %x)
}

// For |x| = n pi/2 + r with |r| at most pi/4, gives r and the low bits of n.
func @reduce_angle(%x: f32) -> f32, i32 {
  %size = fabs %x
  %angle: f32, %quadrant: i32 = if (flt %size, 4096.0) {
    // pi/2 in four parts, the first three short enough to multiply exactly.
    %n = rint (fmul %size, 0.63661975)
    %coarse = fsub (fsub %size, (fmul %n, 1.5703125)), (fmul %n, 0.0004837512969970703)
    %fine = fsub (fsub %coarse, (fmul %n, 7.549533620476723e-8)), (fmul %n, 2.563344e-12)
    exit_if %fine, (fptosi f32 %n to i32)
  } else {
    // Multiplies by the 96 bits of 2/pi that matter at this exponent, modulo four.
    %digits, %exponent = call @unpack(%x)
    %by = zext i32 (and i32 (sub i32 104, %exponent), 127) to i128
    %low = lshr i128 0x9d5f47d4d377036d8a5664f10e4107f, %by
    %high = shl i128 (shl i128 0x28be60db9391054a7f, 1), (sub i128 127, %by)
    %turns = mul i96 (trunc i128 (or i128 %low, %high) to i96), (zext i32 %digits to i96)
    %fraction = sitofp i64 (trunc i96 (lshr i96 %turns, 30) to i64) to f32
    %nearest = lshr i32 (add i32 (trunc i96 (lshr i96 %turns, 64) to i32), 0x20000000), 30
    exit_if (select f32 (call @is_finite(%x)), (fmul %fraction, 8.515304e-20), NaN), %nearest
  }
  return %angle, %quadrant
}

// The sine of r + quadrant * pi/2, by Taylor series.
func @sine_in_quadrant(%r: f32, %quadrant: i32) -> f32 {
  %z = fmul %r, %r
  %odd = fadd (fmul (fadd (fmul (fadd (fmul %z, 2.7557319e-6), -0.0001984127), %z), 0.008333334), %z), -0.16666667
  %even = fadd (fmul (fadd (fmul (fadd (fmul %z, -2.755732e-7), 2.4801588e-5), %z), -0.0013888889), %z), 0.041666668
  %sine = fadd %r, (fmul (fmul %r, %z), %odd)
  %cosine = fadd 1.0, (fmul %z, (fadd (fmul %z, %even), -0.5))
  %value = select f32 (eq i32 (and i32 %quadrant, 1), 0), %sine, %cosine
  return (select f32 (eq i32 (and i32 %quadrant, 2), 0), %value, (fneg %value))
}

// The value of an odd function at x, from its value at |x|.
func @mirror(%value: f32, %x: f32) -> f32 {
  %sign = and i32 (bitcast f32 %x to i32), 0x80000000
  return (bitcast i32 (xor i32 (bitcast f32 %value to i32), %sign) to f32)
}

func @sin_f32(%x: f32) -> f32 {
  %r, %quadrant = call @reduce_angle(%x)
  return (call @mirror((call @sine_in_quadrant(%r, %quadrant)), %x))
}

func @cos_f32(%x: f32) -> f32 {
  %r, %quadrant = call @reduce_angle(%x)
  return (call @sine_in_quadrant(%r, (add i32 %quadrant, 1)))
}

func @tan_f32(%x: f32) -> f32 {
  %r, %quadrant = call @reduce_angle(%x)
  %cosine = call @sine_in_quadrant(%r, (add i32 %quadrant, 1))
  return (call @mirror((fdiv (call @sine_in_quadrant(%r, %quadrant)), %cosine), %x))
}

// The angle of the point (across, up), neither of them negative.
func @first_quadrant_angle(%up: f32, %across: f32) -> f32 {
  %is_steep = flt %across, %up
  %ratio = fdiv (select f32 %is_steep, %across, %up), (select f32 %is_steep, %up, %across)
  %slope = select f32 (feq %up, %across), (select f32 (feq %up, 0.0), 0.0, 1.0), %ratio
  // Beyond tan(pi/8), measure from the diagonal, where the Taylor series is quick again.
  %is_turned = flt 0.41421357, %slope
  %t = select f32 %is_turned, (fdiv (fsub %slope, 1.0), (fadd %slope, 1.0)), %slope
  %z = fmul %t, %t
  %p11 = fadd (fmul (fadd (fmul (fadd (fmul %z, 0.05882353), -0.06666667), %z), 0.07692308), %z), -0.09090909
  %p5 = fadd (fmul (fadd (fmul (fadd (fmul %z, %p11), 0.11111111), %z), -0.14285715), %z), 0.2
  %series = fadd %t, (fmul (fmul %t, %z), (fadd (fmul %z, %p5), -0.33333334))
  %angle = select f32 %is_turned, (fadd %series, 0.7853982), %series
  return (select f32 %is_steep, (fsub 1.5707964, %angle), %angle)
}

func @atan_f32(%x: f32) -> f32 {
  return (copysign (call @first_quadrant_angle((fabs %x), 1.0)), %x)
}

func @atan2_f32(%y: f32, %x: f32) -> f32 {
  %angle = call @first_quadrant_angle((fabs %y), (fabs %x))
  %is_left = slt i32 (bitcast f32 %x to i32), 0
  return (copysign (select f32 %is_left, (fsub 3.1415927, %angle), %angle), %y)
}

// sqrt(1 - x^2), or NaN.
func @other_leg(%x: f32) -> f32 {
  return (select f32 (fle (fabs %x), 1.0), (sqrt (fmul (fsub 1.0, %x), (fadd 1.0, %x))), NaN)
}

func @asin_f32(%x: f32) -> f32 {
  return (atan2 %x, (call @other_leg(%x)))
}

func @acos_f32(%x: f32) -> f32 {
  return (atan2 (call @other_leg(%x)), %x)
}
