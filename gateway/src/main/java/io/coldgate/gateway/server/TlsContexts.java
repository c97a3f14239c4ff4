package io.coldgate.gateway.server;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.config.TlsIdentity;
import io.netty.channel.Channel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.jspecify.annotations.Nullable;

/** The TLS keys and trusted certificates of one listener, towards its clients and towards the server. */
public final class TlsContexts {

    private static @Nullable KeyPair ownKey;

    private final @Nullable TlsIdentity identity;
    private final ServerSettings server;
    private final SslContext towardsServer;
    private @Nullable SslContext towardsClients;

    TlsContexts(@Nullable TlsIdentity identity, ServerSettings server) {
        this.identity = identity;
        this.server = server;
        try {
            SslContextBuilder client = SslContextBuilder.forClient()
                    .endpointIdentificationAlgorithm(
                            server.tls() == ServerSettings.Tls.VERIFY_IDENTITY ? "HTTPS" : null);
            if (server.tls() != ServerSettings.Tls.VERIFY_CA && server.tls() != ServerSettings.Tls.VERIFY_IDENTITY) {
                client.trustManager(InsecureTrustManagerFactory.INSTANCE);
            } else if (server.tlsCa() != null) {
                client.trustManager(server.tlsCa().toFile());
            }
            towardsServer = client.build();
            if (identity != null) {
                towardsClients = SslContextBuilder.forServer(
                                identity.certificate().toFile(), identity.key().toFile())
                        .build();
            }
        } catch (IOException | IllegalArgumentException e) {
            throw new ConfigurationException(
                    "cannot load the TLS files (" + e.getMessage() + "); give PEM certificates and an unencrypted key");
        }
    }

    /** Without a certificate of its own, the gateway offers TLS where the server does. */
    boolean offered(boolean serverOffers) {
        return identity != null || serverOffers;
    }

    boolean serverLegRequired() {
        return server.tls() != ServerSettings.Tls.DISABLED && server.tls() != ServerSettings.Tls.PREFERRED;
    }

    /** Whether to use TLS towards the server. Unless it is configured otherwise, the gateway does as the client did. */
    boolean onServerLeg(boolean clientHasTls, boolean serverOffers) {
        return serverLegRequired() || (server.tls() == ServerSettings.Tls.PREFERRED && clientHasTls && serverOffers);
    }

    SslHandler forServer(Channel channel) {
        return towardsServer.newHandler(channel.alloc(), server.host(), server.port());
    }

    /** Like MySQL, makes a self-signed certificate when it has been given none. */
    synchronized SslHandler forClient(Channel channel) {
        if (towardsClients == null) {
            try {
                X500Name name = new X500Name("CN=Coldgate self-signed");
                Instant now = Instant.now();
                X509Certificate certificate = new JcaX509CertificateConverter()
                        .getCertificate(new JcaX509v3CertificateBuilder(
                                        name,
                                        BigInteger.ONE,
                                        java.util.Date.from(now.minus(Duration.ofDays(1))),
                                        java.util.Date.from(now.plus(Duration.ofDays(3650))),
                                        name,
                                        ownKey().getPublic())
                                .build(new JcaContentSignerBuilder("SHA256withRSA").build(ownKey().getPrivate())));
                towardsClients = SslContextBuilder.forServer(ownKey().getPrivate(), certificate)
                        .build();
            } catch (IOException | GeneralSecurityException | OperatorCreationException e) {
                throw new IllegalStateException(e);
            }
        }
        return towardsClients.newHandler(channel.alloc());
    }

    /** An RSA key that lives as long as the process. */
    static synchronized KeyPair ownKey() throws GeneralSecurityException {
        if (ownKey == null) {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            ownKey = generator.generateKeyPair();
        }
        return ownKey;
    }
}
