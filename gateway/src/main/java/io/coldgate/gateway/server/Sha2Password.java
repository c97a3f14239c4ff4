package io.coldgate.gateway.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.protocol.WireFormat;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import javax.crypto.Cipher;

/**
 * The full exchange of {@code caching_sha2_password} when only one leg has TLS. The password travels bare under TLS and
 * RSA-encrypted without it, so here the gateway must see it. It keeps no copy.
 */
final class Sha2Password {
    static final String PLUGIN = "caching_sha2_password";

    private static final byte[] ASK_FOR_KEY = {2};

    private Sha2Password() {}

    /** Takes the client's answer to "full authentication needed", and returns what the server should get. */
    static byte[] translate(byte[] answer, byte[] nonce, PacketChannel client, PacketChannel server)
            throws GeneralSecurityException {
        if (client.hasTls()) {
            server.sendNow(ASK_FOR_KEY);
            byte[] reply = server.receive();
            if (WireFormat.kind(reply) != WireFormat.MORE_DATA) {
                throw ResultPackets.readError(reply);
            }
            byte[] key = Base64.getMimeDecoder()
                    .decode(new String(reply, 1, reply.length - 1, US_ASCII).replaceAll("-----.*-----", ""));
            return rsa(
                    Cipher.ENCRYPT_MODE,
                    KeyFactory.getInstance("RSA").generatePublic(new X509EncodedKeySpec(key)),
                    masked(answer, nonce));
        }
        byte[] encrypted = answer;
        if (Arrays.equals(answer, ASK_FOR_KEY)) {
            String key = Base64.getMimeEncoder(64, new byte[] {'\n'})
                    .encodeToString(TlsContexts.ownKey().getPublic().getEncoded());
            String pem = "-----BEGIN PUBLIC KEY-----\n" + key + "\n-----END PUBLIC KEY-----\n";
            client.sendNow(WireFormat.payload(
                    out -> out.writeByte(WireFormat.MORE_DATA).writeCharSequence(pem, US_ASCII)));
            encrypted = client.receive();
        }
        return masked(rsa(Cipher.DECRYPT_MODE, TlsContexts.ownKey().getPrivate(), encrypted), nonce);
    }

    private static byte[] masked(byte[] password, byte[] nonce) {
        byte[] masked = password.clone();
        for (int i = 0; i < masked.length; i++) {
            masked[i] ^= nonce[i % nonce.length];
        }
        return masked;
    }

    private static byte[] rsa(int mode, Key key, byte[] input) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("RSA/ECB/OAEPWithSHA-1AndMGF1Padding");
        cipher.init(mode, key);
        return cipher.doFinal(input);
    }
}
