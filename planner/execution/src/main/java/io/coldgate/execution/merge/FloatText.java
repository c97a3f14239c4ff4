package io.coldgate.execution.merge;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** Prints FLOAT and DOUBLE as the servers do. */
final class FloatText {
    private static final MathContext FLOAT_DIGITS = new MathContext(6, RoundingMode.HALF_EVEN);
    private static final int MAX_PLAIN_DIGITS = 15;

    private FloatText() {}

    static String of(double value, boolean single) {
        if (value == 0) {
            return 1 / value < 0 ? "-0" : "0";
        }
        BigDecimal number = (single ? new BigDecimal(value).round(FLOAT_DIGITS) : shortest(value)).stripTrailingZeros();
        int point = number.precision() - number.scale();
        if (point > -MAX_PLAIN_DIGITS && (point <= MAX_PLAIN_DIGITS || number.precision() > point)) {
            return number.toPlainString();
        }
        return number.movePointLeft(point - 1).stripTrailingZeros().toPlainString() + "e" + (point - 1);
    }

    /** Java 17's own printing is not always the shortest, and Jackson's never has fewer than two digits. */
    private static BigDecimal shortest(double value) {
        BigDecimal digits = new BigDecimal(NumberOutput.toString(value, true));
        BigDecimal one = digits.round(new MathContext(1));
        return digits.precision() == 2 && Double.parseDouble(one.toString()) == value ? one : digits;
    }
}
