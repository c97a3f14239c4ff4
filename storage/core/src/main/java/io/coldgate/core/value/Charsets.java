package io.coldgate.core.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** MySQL's character sets, as far as Coldgate converts them itself. */
public final class Charsets {
    /** MySQL's latin1 is Windows-1252, with the five bytes that it leaves out mapped to control characters. */
    private static final String LATIN1 = latin1();

    private Charsets() {}

    private static String latin1() {
        StringBuilder characters = new StringBuilder();
        for (int code = 0; code < 256; code++) {
            char character = new String(new byte[] {(byte) code}, Charset.forName("windows-1252")).charAt(0);
            characters.append(character == '\uFFFD' ? (char) code : character);
        }
        return characters.toString();
    }

    public static String ofCollation(String collation) {
        int end = collation.indexOf('_');
        return canonical(end < 0 ? collation : collation.substring(0, end));
    }

    public static String canonical(String charset) {
        return charset.equals("utf8") ? "utf8mb3" : charset;
    }

    public static boolean isUtf8(String charset) {
        return charset.equals("utf8mb4") || charset.equals("utf8mb3");
    }

    /** Whether values of this character set are held as UTF-8, and so can be converted here. */
    public static boolean heldAsUtf8(String charset) {
        return isUtf8(charset) || charset.equals("latin1") || charset.equals("ascii");
    }

    public static boolean canHold(String charset, int codePoint) {
        return switch (charset) {
            case "utf8mb4" -> true;
            case "utf8mb3" -> codePoint <= 0xFFFF;
            case "latin1" -> codePoint < 0x80 || LATIN1.indexOf(codePoint) >= 0;
            default -> codePoint < 0x80;
        };
    }

    public static boolean isAscii(byte[] bytes) {
        for (byte b : bytes) {
            if (b < 0) {
                return false;
            }
        }
        return true;
    }

    /** Converts UTF-8 to one of the {@link #heldAsUtf8} sets. Like the server, writes {@code ?} for the rest. */
    public static byte[] fromUtf8(byte[] utf8, String charset) {
        if (charset.equals("utf8mb4") || isAscii(utf8)) {
            return utf8;
        }
        StringBuilder text = new StringBuilder();
        new String(utf8, UTF_8)
                .codePoints()
                .forEach(c -> text.appendCodePoint(
                        !canHold(charset, c) ? '?' : charset.equals("latin1") ? LATIN1.indexOf(c) : c));
        return text.toString().getBytes(isUtf8(charset) ? UTF_8 : ISO_8859_1);
    }

    /** Null if the bytes are not valid in that character set, or it is one that only the server converts. */
    public static @Nullable String decode(byte[] bytes, String charset) {
        if (charset.equals("latin1")) {
            StringBuilder text = new StringBuilder();
            for (byte b : bytes) {
                text.append(LATIN1.charAt(b & 0xFF));
            }
            return text.toString();
        }
        String text = new String(bytes, UTF_8);
        boolean valid = heldAsUtf8(charset)
                && text.codePoints().allMatch(c -> canHold(charset, c))
                && Arrays.equals(text.getBytes(UTF_8), bytes);
        return valid ? text : null;
    }
}
