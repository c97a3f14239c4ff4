package io.coldgate.gateway.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** MySQL's sample database, which is kept outside the repository. */
public final class Sakila {
    private static final Path FOLDER = Servers.HOME.resolve("../shared/data/sakila");

    private Sakila() {}

    public static boolean available() {
        return Prerequisites.available(FOLDER.toString(), Files.exists(FOLDER));
    }

    public static void require() {
        Prerequisites.require(FOLDER.toString(), Files.exists(FOLDER));
    }

    /** Makes and fills the schema {@code sakila}. */
    public static String script() {
        try {
            return Files.readString(FOLDER.resolve("schema.sql")) + Files.readString(FOLDER.resolve("data.sql"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
