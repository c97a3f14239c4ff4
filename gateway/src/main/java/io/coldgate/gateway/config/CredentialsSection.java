package io.coldgate.gateway.config;

import io.coldgate.core.mysql.Credentials;
import io.coldgate.core.mysql.IamAuthentication;
import io.coldgate.core.mysql.Password;
import io.coldgate.core.mysql.ServerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a server's {@code password}, {@code password_file} or {@code iam_region}. */
final class CredentialsSection {
    private CredentialsSection() {}

    /** @param source the shard of a replica, whose way to log in is the default */
    static Credentials read(Setting server, String host, int port, String user, @Nullable ServerSettings source) {
        List<String> ways = Stream.of("password", "password_file", "iam_region")
                .filter(key -> server.get(key).isSet())
                .toList();
        if (ways.size() > 1) {
            throw server.error("has " + String.join(" and ", ways) + "; keep one");
        }
        if (server.get("iam_region").isSet()) {
            return new IamAuthentication(region(server.get("iam_region")), host, port, user);
        }
        if (server.get("password_file").isSet()) {
            return new Password(passwordIn(server.get("password_file")));
        }
        if (server.get("password").isSet() || source == null) {
            return new Password(
                    Objects.requireNonNullElse(server.get("password").optionalText(), ""));
        }
        return source.credentials() instanceof IamAuthentication iam
                ? new IamAuthentication(iam.region(), host, port, user)
                : new Password(source.password());
    }

    private static String region(Setting setting) {
        String region = setting.text("eu-west-1");
        if (!region.matches("[a-z]+(-[a-z]+)+-\\d+")) {
            throw setting.error("'" + region + "' is not an AWS region; write the database's, such as eu-west-1");
        }
        return region;
    }

    private static String passwordIn(Setting setting) {
        Path file = setting.path("/run/secrets/coldgate");
        try {
            // Editors and `echo` add a byte order mark or a line break. Spaces may be part of the password.
            String password = Files.readString(file).replaceAll("^\\uFEFF|[\\r\\n]+$", "");
            if (password.isEmpty()) {
                throw setting.error(file + " is empty; write the password in it");
            }
            return password;
        } catch (IOException e) {
            throw setting.error("cannot read " + file + " (" + e.getClass().getSimpleName()
                    + "); check that it is a UTF-8 file that this user may read");
        }
    }
}
