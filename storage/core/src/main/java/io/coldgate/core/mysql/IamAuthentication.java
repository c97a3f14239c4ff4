package io.coldgate.core.mysql;

import io.coldgate.core.error.ColdgateException;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.rds.RdsUtilities;

/**
 * RDS's IAM authentication. A token is valid for 15 minutes, so each connection gets a new one. It is signed locally, with
 * credentials from the SDK's usual chain.
 *
 * @param host the RDS endpoint that the token is for, even if the connection goes through the gateway
 */
public record IamAuthentication(String region, String host, int port, String user) implements Credentials {
    /** Shared, since it caches a role's temporary credentials. */
    private static final AwsCredentialsProvider AWS_CREDENTIALS =
            DefaultCredentialsProvider.builder().build();

    @Override
    public String current() {
        try {
            return RdsUtilities.builder()
                    .credentialsProvider(AWS_CREDENTIALS)
                    .region(Region.of(region))
                    .build()
                    .generateAuthenticationToken(
                            request -> request.hostname(host).port(port).username(user));
        } catch (SdkException e) {
            throw new ColdgateException(
                    "cannot sign an IAM token for " + user + " at " + host
                            + " (no AWS credentials found); set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or use a profile or role",
                    e);
        }
    }
}
