package simulated

import corev1 "k8s.io/api/core/v1"

// The types below describe remoteWrite and additionalAlertmanagerConfigs, which send metrics and alerts out of the
// cluster.

type secretKey = *corev1.SecretKeySelector

type additionalAlertmanager struct {
	APIVersion    string    `json:"apiVersion"`
	BearerToken   secretKey `json:"bearerToken"`
	PathPrefix    string    `json:"pathPrefix"`
	Scheme        string    `json:"scheme"`
	StaticConfigs []string  `json:"staticConfigs"`
	Timeout       string    `json:"timeout"`
	TLSConfig     struct {
		CA                 secretKey `json:"ca"`
		Cert               secretKey `json:"cert"`
		Key                secretKey `json:"key"`
		ServerName         string    `json:"serverName"`
		InsecureSkipVerify bool      `json:"insecureSkipVerify"`
	} `json:"tlsConfig"`
}

type secretOrConfigMap struct {
	Secret    secretKey                    `json:"secret"`
	ConfigMap *corev1.ConfigMapKeySelector `json:"configMap"`
}

type remoteTLS struct {
	CA                 secretOrConfigMap `json:"ca"`
	Cert               secretOrConfigMap `json:"cert"`
	KeySecret          secretKey         `json:"keySecret"`
	ServerName         string            `json:"serverName"`
	InsecureSkipVerify bool              `json:"insecureSkipVerify"`
	MinVersion         string            `json:"minVersion"`
	MaxVersion         string            `json:"maxVersion"`
}

type remoteWrite struct {
	URL             string            `json:"url"`
	Name            string            `json:"name"`
	ProxyURL        string            `json:"proxyUrl"`
	RemoteTimeout   string            `json:"remoteTimeout"`
	BearerTokenFile string            `json:"bearerTokenFile"`
	Headers         map[string]string `json:"headers"`
	SendExemplars   bool              `json:"sendExemplars"`
	MessageVersion  *string           `json:"messageVersion"`
	TLSConfig       remoteTLS         `json:"tlsConfig"`
	Authorization   struct {
		Type        string    `json:"type"`
		Credentials secretKey `json:"credentials"`
	} `json:"authorization"`
	BasicAuth struct {
		Username secretKey `json:"username"`
		Password secretKey `json:"password"`
	} `json:"basicAuth"`
	MetadataConfig struct {
		Send              bool   `json:"send"`
		SendInterval      string `json:"sendInterval"`
		MaxSamplesPerSend *int32 `json:"maxSamplesPerSend"`
	} `json:"metadataConfig"`
	OAuth2 struct {
		ClientID             secretOrConfigMap      `json:"clientId"`
		ClientSecret         secretKey              `json:"clientSecret"`
		TokenURL             string                 `json:"tokenUrl"`
		Scopes               []string               `json:"scopes"`
		EndpointParams       map[string]string      `json:"endpointParams"`
		TLSConfig            remoteTLS              `json:"tlsConfig"`
		ProxyURL             string                 `json:"proxyUrl"`
		NoProxy              string                 `json:"noProxy"`
		ProxyFromEnvironment bool                   `json:"proxyFromEnvironment"`
		ProxyConnectHeader   map[string][]secretKey `json:"proxyConnectHeader"`
	} `json:"oauth2"`
	QueueConfig struct {
		Capacity          int    `json:"capacity"`
		MinShards         int    `json:"minShards"`
		MaxShards         int    `json:"maxShards"`
		MaxSamplesPerSend int    `json:"maxSamplesPerSend"`
		MaxRetries        int    `json:"maxRetries"`
		BatchSendDeadline string `json:"batchSendDeadline"`
		MinBackoff        string `json:"minBackoff"`
		MaxBackoff        string `json:"maxBackoff"`
		RetryOnRateLimit  bool   `json:"retryOnRateLimit"`
		SampleAgeLimit    string `json:"sampleAgeLimit"`
	} `json:"queueConfig"`
	Sigv4 struct {
		Region             string    `json:"region"`
		AccessKey          secretKey `json:"accessKey"`
		SecretKey          secretKey `json:"secretKey"`
		Profile            string    `json:"profile"`
		RoleArn            string    `json:"roleArn"`
		UseFIPSSTSEndpoint *bool     `json:"useFIPSSTSEndpoint"`
		ExternalID         *string   `json:"externalId"`
	} `json:"sigv4"`
	WriteRelabelConfigs []struct {
		SourceLabels []string `json:"sourceLabels"`
		Separator    string   `json:"separator"`
		TargetLabel  string   `json:"targetLabel"`
		Regex        string   `json:"regex"`
		Modulus      int64    `json:"modulus"`
		Replacement  string   `json:"replacement"`
		Action       string   `json:"action"`
	} `json:"writeRelabelConfigs"`
}
