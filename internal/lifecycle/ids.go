package lifecycle

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
)

// IDs mints an account's identifiers. Each is a permutation of a counter, so none repeats, and
// the same salt gives the same ones.
type IDs struct {
	Salt uint64
	Last uint64
}

// Next returns a number that the account has not used.
func (ids *IDs) Next() uint64 {
	ids.Last++
	return ids.Last
}

const (
	scramble   = 0x9e3779b97f4a7c15
	unscramble = 0xf1de83e19937733d // the inverse of scramble, modulo 2^64
	partBits   = 8
)

// Mix is a permutation of the 64-bit numbers that makes neighbours look unrelated.
func Mix(n uint64) uint64 {
	for range 2 {
		n *= scramble
		n ^= n >> 32
	}
	return n
}

func unmix(n uint64) uint64 {
	for range 2 {
		n ^= n >> 32
		n *= unscramble
	}
	return n
}

// Number returns the scrambled number of a resource, or of one of its 255 parts.
func (ids *IDs) Number(seq uint64, part int) uint64 {
	return Mix(ids.Salt ^ (seq<<partBits | uint64(part)))
}

// EMR returns an id in EMR's form, such as j-2AXXXXXXGAPLF.
func (ids *IDs) EMR(prefix string, seq uint64, part int) string {
	return prefix + Base36(ids.Number(seq, part), 13)
}

// Long returns an upper-case id of 14 to 26 characters after the prefix.
func (ids *IDs) Long(prefix string, seq uint64, length int) string {
	n := ids.Number(seq, 0)
	return prefix + Base36(n, 13) + Base36(Mix(n), length-13)
}

// Owner returns the Seq from which EMR made an id.
func (ids *IDs) Owner(id string) (seq uint64, ok bool) {
	_, digits, _ := strings.Cut(id, "-")
	n, err := strconv.ParseUint(digits, 36, 64)
	return (unmix(n) ^ ids.Salt) >> partBits, err == nil
}

// Serverless returns an id in EMR Serverless's form: 16 characters that start with 00 and rise over time.
func (ids *IDs) Serverless(seq uint64) string {
	return strings.ToLower("00f" + Base36(seq, 6) + Base36(ids.Number(seq, 0), 7))
}

// Base36 returns the last digits of n, at most 13, in upper case.
func Base36(n uint64, digits int) string {
	var text [13]byte
	for i := digits - 1; i >= 0; i-- {
		text[i] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[n%36]
		n /= 36
	}
	return string(text[:digits])
}

// Hex returns an id in EC2's form, such as i-0123456789abcdef0.
func Hex(prefix string, n uint64) string {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], n)
	return string(hex.AppendEncode(append(append(make([]byte, 0, 32), prefix...), '0'), raw[:]))
}

// UUID returns a version 4 UUID that is determined by n.
func UUID(n uint64) string {
	high, low := Mix(n)&^0xf000|0x4000, Mix(^n)>>2|1<<63
	var text [36]byte
	for i, word := 0, high; i < len(text); i++ {
		if i == 18 {
			word = low
		}
		if i == 8 || i == 13 || i == 18 || i == 23 {
			text[i] = '-'
			continue
		}
		text[i] = "0123456789abcdef"[word>>60]
		word <<= 4
	}
	return string(text[:])
}

// Partition returns the AWS partition of a region.
func Partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

// ARN returns the ARN of a regional resource.
func ARN(service, region, account, resource string) string {
	return "arn:" + Partition(region) + ":" + service + ":" + region + ":" + account + ":" + resource
}

// CallerARN is the identity that every request of an account has.
func CallerARN(region, account string) string {
	return "arn:" + Partition(region) + ":iam::" + account + ":root"
}
