package io.coldgate.gateway.config;

import io.coldgate.core.mysql.Credentials;
import io.coldgate.core.mysql.IamAuthentication;
import io.coldgate.core.mysql.ServerSettings;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the {@code shards} of a configuration. */
final class ShardsSection {
    private static final Pattern ADDRESS = Pattern.compile("(?:(\\[.+]|[^:\\s]+):)?(\\d{1,5})");
    private static final Pattern ACCOUNT = Pattern.compile("(['`]?)([^'`]+?)\\1(?:@(['`]?)([^'`@]+)\\3)?");

    private static final List<String> SERVER_KEYS =
            List.of("host", "port", "user", "password", "password_file", "iam_region", "tls", "tls_ca", "listen");

    private final Setting root;
    private final Map<InetSocketAddress, String> listeners = new HashMap<>();
    private final Map<String, String> writers = new HashMap<>();

    private ShardsSection(Setting root) {
        this.root = root;
    }

    static List<Configuration.ShardSettings> read(Setting root) {
        ShardsSection section = new ShardsSection(root);
        List<Configuration.ShardSettings> shards = new ArrayList<>();
        root.get("shards").entries().forEach((name, shard) -> shards.add(section.shard(name, shard)));
        if (shards.isEmpty()) {
            throw root.get("shards")
                    .error(
                            "is missing; add one, such as main: {host: 127.0.0.1, user: coldgate, password: \"${COLDGATE_PASSWORD}\"}");
        }
        return shards;
    }

    private Configuration.ShardSettings shard(String name, Setting shard) {
        shard.allowing(Stream.concat(SERVER_KEYS.stream(), Stream.of("replicas", "operators"))
                .toArray(String[]::new));
        ServerSettings server = server(shard, null);
        String twin = writers.put(server.address().toLowerCase(Locale.ROOT), name);
        if (twin != null) {
            throw shard.error("has the host and port of shard " + twin
                    + "; a server is one shard, so correct or remove one of them");
        }
        InetSocketAddress listen = claim(shard, shard.get("listen").isSet() ? shard.get("listen") : root.get("listen"));
        List<ServerSettings> replicas = new ArrayList<>();
        List<Configuration.Reader> readers = new ArrayList<>();
        for (Setting entry : shard.get("replicas").list()) {
            ServerSettings replica = server(entry.allowing(SERVER_KEYS.toArray(String[]::new)), server);
            replicas.add(replica);
            if (entry.get("listen").isSet()) {
                readers.add(new Configuration.Reader(replica, claim(entry, entry.get("listen"))));
            }
        }
        // An empty list under a shard shuts out the accounts that the top level names.
        Setting operators = (shard.entries().containsKey("operators") ? shard : root).get("operators");
        return new Configuration.ShardSettings(
                name,
                server,
                listen,
                replicas,
                readers,
                operators.list().stream().map(ShardsSection::account).collect(Collectors.toSet()));
    }

    private InetSocketAddress claim(Setting owner, Setting listen) {
        InetSocketAddress address = address(listen);
        String other = address.getPort() == 0 ? null : listeners.put(address, owner.name());
        if (other != null) {
            throw owner.error("would listen where " + other + " does; give it a `listen` of its own");
        }
        return address;
    }

    /** As {@code CURRENT_USER()} gives it. As in MySQL, a name alone means the host {@code %}. */
    static String account(Setting account) {
        Matcher parts = ACCOUNT.matcher(account.text("dba@10.0.%"));
        if (!parts.matches()) {
            throw account.error("write an account as user@host, the way that SELECT CURRENT_USER() shows it");
        }
        return parts.group(2) + "@"
                + Objects.requireNonNullElse(parts.group(4), "%").toLowerCase(Locale.ROOT);
    }

    /** @param source gives a replica what it does not set itself */
    private static ServerSettings server(Setting server, @Nullable ServerSettings source) {
        String host = server.get("host").text("127.0.0.1");
        if (!host.matches("[\\w.-]+|\\[?[\\p{XDigit}.]*(:[\\p{XDigit}.]*){2,}]?")) {
            throw server.get("host").error("'" + host + "' is not a host name or address; give the port in `port`");
        }
        host = host.replaceAll("[\\[\\]]", "");
        int port = server.get("port").number(3306, 1, 65_535);
        String user = source != null && !server.get("user").isSet()
                ? source.user()
                : server.get("user").text("coldgate");
        Credentials credentials = CredentialsSection.read(server, host, port, user, source);
        Path ca = server.get("tls_ca").isSet() ? server.get("tls_ca").path("") : source == null ? null : source.tlsCa();
        ServerSettings.Tls tls = source != null
                ? source.tls()
                : ca != null ? ServerSettings.Tls.VERIFY_IDENTITY : ServerSettings.Tls.PREFERRED;
        if (server.get("tls").isSet()) {
            String mode = server.get("tls").text("");
            tls = Stream.of(ServerSettings.Tls.values())
                    .filter(known -> known.name().equalsIgnoreCase(mode))
                    .findFirst()
                    .orElseThrow(() -> server.get("tls")
                            .error("write disabled, preferred, required, verify_ca or verify_identity"));
        }
        // The server asks for an IAM token in clear text, so only TLS protects it.
        if (credentials instanceof IamAuthentication
                && (tls == ServerSettings.Tls.DISABLED || tls == ServerSettings.Tls.PREFERRED)) {
            throw server.error("IAM authentication needs TLS; set tls_ca to RDS's certificates, and remove `tls`");
        }
        return new ServerSettings(server.name(), host, port, user, credentials, tls, ca, source != null);
    }

    static InetSocketAddress address(Setting listen) {
        Matcher parts = ADDRESS.matcher(listen.isSet() ? listen.text("") : "3307");
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
            throw listen.error("write an address and a port, such as 127.0.0.1:3307");
        }
        return new InetSocketAddress(
                Objects.requireNonNullElse(parts.group(1), "127.0.0.1"), Integer.parseInt(parts.group(2)));
    }
}
