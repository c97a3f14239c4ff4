package io.coldgate.sql.lexer;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.mysql.Sql;
import io.coldgate.sql.error.Refusal;
import java.nio.charset.Charset;
import java.util.Map;

/**
 * What decides how a session's SQL is split into tokens and parsed.
 *
 * @param charset {@code character_set_client}
 */
public record Dialect(
        ServerVersion version,
        String charset,
        boolean ansiQuotes,
        boolean backslashEscapes,
        boolean pipesAsConcat,
        boolean highNotPrecedence) {
    private static final Map<String, String> JAVA_NAMES = Map.ofEntries(
            Map.entry("latin1", "windows-1252"),
            Map.entry("latin2", "ISO-8859-2"),
            Map.entry("latin5", "ISO-8859-9"),
            Map.entry("latin7", "ISO-8859-13"),
            Map.entry("greek", "ISO-8859-7"),
            Map.entry("hebrew", "ISO-8859-8"),
            Map.entry("koi8r", "KOI8-R"),
            Map.entry("koi8u", "KOI8-U"),
            Map.entry("cp932", "windows-31j"),
            Map.entry("ujis", "EUC-JP"),
            Map.entry("eucjpms", "EUC-JP"),
            Map.entry("euckr", "EUC-KR"),
            Map.entry("utf8mb4", "UTF-8"),
            Map.entry("utf8mb3", "UTF-8"),
            Map.entry("binary", "UTF-8"));

    /** With the operators' default meanings. */
    public Dialect(ServerVersion version, String charset, boolean ansiQuotes, boolean backslashEscapes) {
        this(version, charset, ansiQuotes, backslashEscapes, false, false);
    }

    /** The dialect of Coldgate's own connections, and so of the SQL in its configuration. */
    public static Dialect standard(ServerVersion version) {
        return new Dialect(version, "utf8mb4", false, true);
    }

    /** Whether both split any text into the same tokens. */
    public boolean lexesAs(Dialect other) {
        return version.equals(other.version)
                && charset.equals(other.charset)
                && ansiQuotes == other.ansiQuotes
                && backslashEscapes == other.backslashEscapes;
    }

    /** Whether this byte starts a character whose second byte may look like a backslash or backtick. */
    boolean startsPair(char b) {
        return b >= 0x81
                && switch (charset) {
                    case "gbk", "gb18030" -> b < 0xFF;
                    case "big5" -> b >= 0xA1 && b <= 0xF9;
                    case "sjis", "cp932" -> b <= 0x9F || (b >= 0xE0 && b <= 0xFC);
                    default -> false;
                };
    }

    /** Runs the lexer alone over a statement. */
    public int countTokens(RawSql sql) {
        Lexer lexer = new Lexer(sql, this);
        int tokens = 0;
        while (lexer.next().kind() != Token.Kind.END) {
            tokens++;
        }
        return tokens;
    }

    public RawSql encode(String text) {
        return isAscii(text) ? new RawSql(text) : RawSql.fromBytes(text.getBytes(javaCharset()));
    }

    public String decode(RawSql sql) {
        return isAscii(sql.chars()) ? sql.chars() : new String(sql.bytes(), javaCharset());
    }

    /** A quoted identifier. */
    public RawSql name(String identifier) {
        return encode(Sql.name(identifier));
    }

    public static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) >= 0x80) {
                return false;
            }
        }
        return true;
    }

    private Charset javaCharset() {
        String name = JAVA_NAMES.getOrDefault(charset, charset);
        if (!Charset.isSupported(name)) {
            throw Refusal.SESSION_SETTING.of("character_set_client = " + charset);
        }
        return Charset.forName(name);
    }
}
