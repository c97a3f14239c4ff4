package io.coldgate.core.mysql;

import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.protocol.StandardSocketFactory;
import java.io.Closeable;
import java.io.IOException;

/** Has the driver connect to one IP address, while it checks the server's certificate against the host name. */
public final class PinnedSocketFactory extends StandardSocketFactory {
    static final String ADDRESS = "coldgateAddress";

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals")
    public <T extends Closeable> T connect(String hostname, int port, PropertySet properties, int loginTimeout)
            throws IOException {
        return super.connect(properties.getStringProperty(ADDRESS).getValue(), port, properties, loginTimeout);
    }
}
