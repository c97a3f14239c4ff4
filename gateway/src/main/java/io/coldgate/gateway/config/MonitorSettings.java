package io.coldgate.gateway.config;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Where the status page, metrics and health are served.
 *
 * @param listen null if they are not
 * @param chosen whether the file says so. If not, a gateway that finds the port taken uses a free one.
 */
public record MonitorSettings(@Nullable InetSocketAddress listen, boolean chosen) {
    private static final int DEFAULT_PORT = 9307;

    static MonitorSettings read(Setting monitor) {
        if (!monitor.isSet()) {
            return new MonitorSettings(new InetSocketAddress(InetAddress.getLoopbackAddress(), DEFAULT_PORT), false);
        }
        return new MonitorSettings(
                monitor.text("").equalsIgnoreCase("off") ? null : ShardsSection.address(monitor), true);
    }
}
