package io.coldgate.core.value;

import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a client's text in the character sets that are not {@linkplain Charsets#heldAsUtf8 held as UTF-8}. Java's tables
 * and the server's differ on symbols, so only ASCII and letters are read.
 */
public final class NationalCharsets {
    private static final Map<String, String> JAVA_NAMES = Map.ofEntries(
            Map.entry("big5", "Big5"),
            Map.entry("cp1250", "windows-1250"),
            Map.entry("cp1251", "windows-1251"),
            Map.entry("cp1257", "windows-1257"),
            Map.entry("cp1256", "windows-1256"),
            Map.entry("cp866", "IBM866"),
            Map.entry("cp932", "windows-31j"),
            Map.entry("euckr", "EUC-KR"),
            Map.entry("gb2312", "GB2312"),
            Map.entry("gbk", "GBK"),
            Map.entry("greek", "ISO-8859-7"),
            Map.entry("hebrew", "ISO-8859-8"),
            Map.entry("koi8r", "KOI8-R"),
            Map.entry("koi8u", "KOI8-U"),
            Map.entry("latin2", "ISO-8859-2"),
            Map.entry("latin5", "ISO-8859-9"),
            Map.entry("latin7", "ISO-8859-13"),
            Map.entry("sjis", "Shift_JIS"),
            Map.entry("ujis", "EUC-JP"));

    /** The letters that the server lacks in {@code greek} and {@code cp1256}. */
    private static final String MISSING = "\u037A\u0679\u0688\u0691\u06A9\u06BA\u06BE\u06C1\u06D2";

    private NationalCharsets() {}

    public static Set<String> names() {
        return JAVA_NAMES.keySet();
    }

    /** Null unless the server certainly reads the same text. */
    public static @Nullable String decode(byte[] bytes, String charset) {
        String name = JAVA_NAMES.get(charset);
        if (name == null || !Charset.isSupported(name)) {
            return null;
        }
        String text = new String(bytes, Charset.forName(name));
        // The way back also rules out a letter's second code, which the server may lack.
        return text.chars().allMatch(c -> c < 0x80 || (Character.isLetter(c) && MISSING.indexOf(c) < 0))
                        && Arrays.equals(text.getBytes(Charset.forName(name)), bytes)
                ? text
                : null;
    }
}
