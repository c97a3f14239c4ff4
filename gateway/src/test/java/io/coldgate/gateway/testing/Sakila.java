package io.coldgate.gateway.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** MySQL's sample database, which is kept outside the repository. */
public final class Sakila {
    private static final Path FOLDER = Servers.HOME.resolve("../shared/data/sakila");

    /**
     * InnoDB keeps the statistics of the empty tables for a while. With those, MariaDB answers the view sales_by_store by
     * pairing every payment with every item of the inventory.
     */
    private static final String ANALYZE = """

            ANALYZE TABLE actor, address, category, city, country, customer, film, film_actor, film_category, inventory,
              payment, rental, staff, store;
            """;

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
            return Files.readString(FOLDER.resolve("schema.sql"))
                    + Files.readString(FOLDER.resolve("data.sql"))
                    + ANALYZE;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
