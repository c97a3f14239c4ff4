package io.coldgate.core.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/** Quoting. Whatever passes through here stays data in any SQL mode. */
public final class Sql {
    private Sql() {}

    public static String name(String identifier) {
        return '`' + identifier.replace("`", "``") + '`';
    }

    public static String string(String text) {
        return string("utf8mb4", text.getBytes(UTF_8));
    }

    public static String string(String charset, byte[] bytes) {
        return "_" + charset + " x'" + HexFormat.of().formatHex(bytes) + "'";
    }
}
