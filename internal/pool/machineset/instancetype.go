package machineset

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// instanceTypeInfo is what can be derived from the name of an instance type. Unknown values are zero.
type instanceTypeInfo struct {
	cpus int64
	// memory is in bytes.
	memory int64
	arch   string
	// accelerated is set if the instance type has a GPU or another accelerator.
	accelerated bool
}

const (
	amd64 = "amd64"
	arm64 = "arm64"
)

func (p platform) instanceTypeNamed(name string) instanceTypeInfo {
	if p.parseInstanceType == nil {
		return instanceTypeInfo{}
	}
	return p.parseInstanceType(strings.ToLower(name))
}

func (p providerSpec) currentInstanceType() instanceTypeInfo {
	return p.instanceTypeNamed(p.spec.text(p.instanceType))
}

// withSize fills in the size if both figures are known.
func (info instanceTypeInfo) withSize(cpus int64, gibPerCPU float64) instanceTypeInfo {
	if cpus > 0 && gibPerCPU > 0 {
		info.cpus = cpus
		info.memory = int64(float64(cpus) * gibPerCPU * gibibyte)
	}
	return info
}

func archFor(arm bool) string {
	if arm {
		return arm64
	}
	return amd64
}

// intOrZero parses a decimal number, and returns 0 for any other text.
func intOrZero(s string) int64 {
	n, _ := strconv.ParseInt(s, 10, 64)
	return n
}

var (
	awsName = regexp.MustCompile(`^([a-z]+)(\d{1,2})([a-z0-9-]*)\.(.+)$`) // series, generation, options, size
	awsSize = regexp.MustCompile(`^(\d{0,3})xlarge$`)
)

func parseAWSInstanceType(name string) instanceTypeInfo {
	m := awsName.FindStringSubmatch(name)
	if m == nil {
		return instanceTypeInfo{}
	}
	series, generation, options, size := m[1], intOrZero(m[2]), m[3], m[4]
	info := instanceTypeInfo{
		arch:        archFor(series == "a" || strings.HasPrefix(options, "g")),
		accelerated: slices.Contains([]string{"p", "g", "gr", "dl", "inf", "trn", "vt", "f"}, series),
	}
	// c5n, and the generations before 5 except m4, have no fixed ratio of memory to CPUs.
	if family := series + m[2] + options; generation < 5 && family != "m4" || family == "c5n" {
		return info
	}
	cpus := map[string]int64{"medium": 1, "large": 2}[size]
	if multiple := awsSize.FindStringSubmatch(size); multiple != nil {
		const cpusPerXLarge = 4
		cpus = cpusPerXLarge * max(1, intOrZero(multiple[1]))
	}
	gibPerCPU := map[string]float64{"c": 2, "m": 4, "r": 8}[series]
	return info.withSize(cpus, gibPerCPU)
}

// azureName captures the family, the CPUs, the usable CPUs of a constrained size, the features and the version.
var azureName = regexp.MustCompile(`^standard_([a-z]+)(\d{1,4})(?:-(\d{1,4}))?([a-z]*)(?:_.*?)??(?:_v(\d))?$`)

func parseAzureVMSize(name string) instanceTypeInfo {
	m := azureName.FindStringSubmatch(name)
	if m == nil {
		return instanceTypeInfo{}
	}
	family, cpus, usable, features, version := m[1], intOrZero(m[2]), intOrZero(m[3]), m[4], intOrZero(m[5])
	var gibPerCPU float64
	switch {
	case family == "f" && version <= 2:
		gibPerCPU = 2
	case version < 3: // Before v3, the number in the name is not the number of CPUs.
	case family == "e" && cpus <= 48: // Larger sizes have less than 8 GiB per CPU.
		gibPerCPU = 8
	case family != "d" && family != "f": // The ratio of other families is not known.
	case strings.Contains(features, "l"): // Low memory.
		gibPerCPU = 2
	case strings.Contains(features, "m"): // Memory intensive.
		gibPerCPU = 8
	default:
		gibPerCPU = 4
	}
	info := instanceTypeInfo{arch: archFor(strings.Contains(features, "p")), accelerated: strings.HasPrefix(family, "n")}
	info = info.withSize(cpus, gibPerCPU)
	if usable > 0 {
		info.cpus = min(info.cpus, usable)
	}
	return info
}

var (
	gcpName   = regexp.MustCompile(`^([a-z]\d[a-z]?)-([a-z]+)(?:-(\d{1,4}))?`) // series, class, CPUs
	gcpCustom = regexp.MustCompile(`^(?:([a-z]\d[a-z]?)-)?custom-(\d{1,4})-(\d{1,8})(?:-ext)?$`)

	// gcpGiBPerCPU has the GiB of memory per CPU for each series, in the order of gcpClasses.
	gcpClasses   = []string{"standard", "highmem", "highcpu"}
	gcpGiBPerCPU = map[string][3]float64{
		"n1": {3.75, 6.5, 0.9}, "e2": {4, 8, 1}, "n2": {4, 8, 1}, "n2d": {4, 8, 1}, "n4": {4, 8, 2},
		"t2a": {4}, "t2d": {4}, "c2": {4}, "c2d": {4, 8, 2}, "c3": {4, 8, 2}, "c3d": {4, 8, 2},
		"c4": {3.75, 7.75, 2}, "c4a": {4, 8, 2},
	}
)

func parseGCPMachineType(name string) instanceTypeInfo {
	series := gcpSeries(name)
	info := instanceTypeInfo{
		arch:        archFor(strings.HasSuffix(series, "a")),
		accelerated: slices.Contains([]string{"a2", "a3", "a4", "a4x", "g2", "g4"}, series),
	}
	if m := gcpCustom.FindStringSubmatch(name); m != nil {
		info.cpus = intOrZero(m[2])
		info.memory = intOrZero(m[3]) * mebibyte
		return info
	}
	m := gcpName.FindStringSubmatch(name)
	if m == nil {
		return instanceTypeInfo{}
	}
	if class := slices.Index(gcpClasses, m[2]); class >= 0 {
		return info.withSize(intOrZero(m[3]), gcpGiBPerCPU[series][class])
	}
	return info
}

var ibmName = regexp.MustCompile(`^([a-z])([xz])\d[a-z]*-(\d{1,4})x(\d{1,5})`) // family, architecture, CPUs, GiB

func parseIBMProfile(name string) instanceTypeInfo {
	m := ibmName.FindStringSubmatch(name)
	if m == nil {
		return instanceTypeInfo{}
	}
	return instanceTypeInfo{
		cpus:        intOrZero(m[3]),
		memory:      intOrZero(m[4]) * gibibyte,
		arch:        map[string]string{"x": amd64, "z": "s390x"}[m[2]],
		accelerated: m[1] == "g",
	}
}
