package io.coldgate.core.mysql;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Map;

/** Hands a PEM bundle of certificate authorities to Connector/J, which reads only key stores. */
final class Certificates {
    /** A key store needs one; this store holds public certificates only. */
    private static final String PASSWORD = "public";

    private Certificates() {}

    static Map<String, String> driverProperties(Path pem) {
        try (InputStream in = Files.newInputStream(pem)) {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            for (Certificate authority : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry("authority" + store.size(), authority);
            }
            Path file = Files.createTempFile("coldgate-authorities", ".p12");
            file.toFile().deleteOnExit();
            try (OutputStream out = Files.newOutputStream(file)) {
                store.store(out, PASSWORD.toCharArray());
            }
            return Map.of(
                    "trustCertificateKeyStoreUrl",
                    file.toUri().toString(),
                    "trustCertificateKeyStoreType",
                    "PKCS12",
                    "trustCertificateKeyStorePassword",
                    PASSWORD);
        } catch (IOException | GeneralSecurityException e) {
            throw new ConfigurationException("cannot read tls_ca " + pem + " (" + ColdgateException.reason(e)
                    + "); give a PEM file of certificates");
        }
    }
}
