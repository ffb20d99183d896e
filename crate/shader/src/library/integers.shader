// Templates for an integer type iN, whose width is WIDTH and whose greatest signed value is MAX.

// The quotient and the remainder.
func @divide_unsigned_iN(%a: iN, %b: iN) -> iN, iN {
  %both_small = eq iN (lshr iN (or iN %a, %b), 32), 0
  %quotient: iN, %remainder: iN = if %both_small {
    %x = trunc iN %a to i32
    %y = trunc iN %b to i32
    %small = udiv i32 %x, %y
    exit_if (zext i32 %small to iN), (zext i32 (sub i32 %x, (mul i32 %small, %y)) to iN)
  } else {
    // Long division in binary, from the first place at which the divisor may fit.
    %gap = sub i32 (trunc iN (clz iN %b) to i32), (trunc iN (clz iN %a) to i32)
    %first = select i32 (slt i32 %gap, 0), 0, %gap
    %aligned = shl iN %b, (zext i32 %first to iN)
    %all: iN, %left: iN = loop (%place: i32 = %first, %digits: iN = 0, %rest: iN = %a, %divisor: iN = %aligned) {
      %fits = ule iN %divisor, %rest
      %less = select iN %fits, (sub iN %rest, %divisor), %rest
      %more = or iN (shl iN %digits, 1), (zext bool %fits to iN)
      if (eq i32 %place, 0) {
        exit_loop %more, %less
      }
      continue (sub i32 %place, 1), %more, %less, (lshr iN %divisor, 1)
    }
    exit_if %all, %left
  }
  return %quotient, %remainder
}

func @divide_signed_iN(%a: iN, %b: iN) -> iN, iN {
  %a_negative = slt iN %a, 0
  %b_negative = slt iN %b, 0
  %x = select iN %a_negative, (sub iN 0, %a), %a
  %y = select iN %b_negative, (sub iN 0, %b), %b
  %quotient = udiv iN %x, %y
  %remainder = urem iN %x, %y
  %signed = select iN (xor bool %a_negative, %b_negative), (sub iN 0, %quotient), %quotient
  return %signed, (select iN %a_negative, (sub iN 0, %remainder), %remainder)
}

// Whether the signed product does not fit.
func @product_overflows_iN(%a: iN, %b: iN) -> bool {
  %x = select iN (slt iN %a, 0), (sub iN 0, %a), %a
  %y = select iN (slt iN %b, 0), (sub iN 0, %b), %b
  %limit = add iN (zext bool (slt iN (xor iN %a, %b), 0) to iN), MAX
  return (or bool (umul_overflows iN %x, %y), (ult iN %limit, (mul iN %x, %y)))
}

func @float_from_unsigned_iN(%a: iN) -> f32 {
  %zeros = clz iN %a
  %aligned = shl iN %a, %zeros
  // The leading 31 bits, with the last one set if any below it is, round as the whole would.
  %leading = trunc iN (lshr iN %aligned, (sub iN WIDTH, 31)) to i32
  %inexact = ne iN (shl iN %aligned, 31), 0
  %digits = sitofp i32 (or i32 %leading, (zext bool %inexact to i32)) to f32
  %exponent = sub i32 (add i32 WIDTH, 96), (trunc iN %zeros to i32)
  return (fmul %digits, (bitcast i32 (shl i32 %exponent, 23) to f32))
}

func @float_from_signed_iN(%a: iN) -> f32 {
  %negative = slt iN %a, 0
  %magnitude = uitofp iN (select iN %negative, (sub iN 0, %a), %a) to f32
  return (select f32 %negative, (fneg %magnitude), %magnitude)
}

// Signed or not; Swift has checked that the number fits.
func @float_to_iN(%x: f32) -> iN {
  %bits = bitcast f32 %x to i32
  %exponent = sub i32 (and i32 (lshr i32 %bits, 23), 255), 150
  %digits = or i32 (and i32 %bits, 0x7fffff), 0x800000
  %down = sub i32 0, %exponent
  %small = lshr i32 %digits, (select i32 (ult i32 %down, 31), %down, 31)
  %large = shl iN (zext i32 %digits to iN), (zext i32 (and i32 %exponent, 127) to iN)
  %magnitude = select iN (slt i32 %exponent, 0), (zext i32 %small to iN), %large
  return (select iN (slt i32 %bits, 0), (sub iN 0, %magnitude), %magnitude)
}
