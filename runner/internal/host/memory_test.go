package host

import "testing"

func TestPageCacheIsNotCountedAsUsed(t *testing.T) {
	const statistics = "anon 100\nfile 900\nshmem 200\ninactive_anon 50\ninactive_file 400\nactive_file 300\n"
	if used := subtractPageCache(1000, statistics); used != 300 {
		t.Errorf("%d bytes used, expected 300", used)
	}
}
