package monitoringconfig

import corev1 "k8s.io/api/core/v1"

// The blocks of a remoteWrite entry are prometheus-operator's types (pkg/apis/monitoring/v1), in the version that each
// release vendors. Only the versions in 4.12 and later were checked. A key that 4.12 has is assumed to exist in every
// earlier release.

var (
	secretOrConfigMap = object(fields{"secret": secretKey, "configMap": schemaFor[corev1.ConfigMapKeySelector]()})

	remoteTLS = object(fields{
		"ca": secretOrConfigMap, "cert": secretOrConfigMap, "keySecret": secretKey,
		"serverName": text, "insecureSkipVerify": boolean,
		"minVersion": text.from(18), "maxVersion": text.from(18),
	})

	relabeling = object(fields{
		"action": text, "regex": text, "replacement": text, "separator": text, "sourceLabels": stringList, "targetLabel": text,
		"modulus": schema{kind: anyKind}.where(validModulus),
	})

	queue = object(fields{
		"capacity": integer, "maxRetries": integer, "maxSamplesPerSend": integer, "maxShards": integer, "minShards": integer,
		"batchSendDeadline": text, "maxBackoff": text, "minBackoff": text, "retryOnRateLimit": boolean,
		"sampleAgeLimit": text.from(17),
	})

	oauth2 = object(fields{
		"clientId": secretOrConfigMap, "clientSecret": secretKey, "endpointParams": labels, "scopes": stringList, "tokenUrl": text,
		"tlsConfig": remoteTLS.from(18), "proxyUrl": text.from(18), "noProxy": text.from(18),
		"proxyFromEnvironment": boolean.from(18), "proxyConnectHeader": mapOf(listOf(secretKey)).from(18),
	})

	sigv4 = object(fields{
		"accessKey": secretKey, "secretKey": secretKey, "profile": text, "region": text, "roleArn": text,
		"useFIPSSTSEndpoint": boolean.from(21), "externalId": text.from(23),
	})

	remoteWrite = listOf(object(fields{
		"url": text, "name": text, "proxyUrl": text, "remoteTimeout": text, "bearerTokenFile": text, "headers": labels,
		"writeRelabelConfigs": listOf(relabeling), "queueConfig": queue, "tlsConfig": remoteTLS,
		"basicAuth":      object(fields{"username": secretKey, "password": secretKey}),
		"metadataConfig": object(fields{"send": boolean, "sendInterval": text, "maxSamplesPerSend": integer32.from(21)}),
		"authorization":  object(fields{"type": text, "credentials": secretKey}).from(11),
		"oauth2":         oauth2.from(11),
		"sigv4":          sigv4.from(11),
		"sendExemplars":  boolean.from(15),
		"messageVersion": text.where(oneOf(always, "V1.0", "V2.0")).from(23),
		// Up to 4.8, an entry was prometheus-operator's own type, which had this key.
		"bearerToken": text.until(8),
	}))
)

// validModulus allows a negative number from 5.0, in which the field's Go type became signed.
func validModulus(c *checker, at location, value any) {
	want := count
	if c.release >= release50 {
		want = integer
	}
	if !want.kind.matches(value) {
		c.reportWrongType(at, want, value)
	}
}
