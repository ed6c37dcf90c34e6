# `cargo xtask dist` defines the version, and the tree that holds the files.
Name: fsynctop
Version: %{fsynctop_version}
Release: 1
Summary: Live view of transactions per fsync for MySQL and MariaDB
License: MIT OR Apache-2.0
AutoReqProv: no

# The binary is static and stripped already, and may be of another architecture.
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w9.gzdio

%description
Traces a server's syncs with eBPF and shows them, by file, beside its
transactions. It can also tune group commit, record, and serve Prometheus.

%install
cp -a '%{fsynctop_tree}/usr' '%{buildroot}'
mv '%{buildroot}'/usr/share/zsh/vendor-completions '%{buildroot}'/usr/share/zsh/site-functions

%files
%defattr(-, root, root, -)
/usr/bin/fsynctop
/usr/lib/systemd/system/fsynctop.service
/usr/share/bash-completion/completions/fsynctop
/usr/share/fish/vendor_completions.d/fsynctop.fish
/usr/share/zsh/site-functions/_fsynctop
/usr/share/fsynctop
%doc /usr/share/doc/fsynctop
%doc /usr/share/man/man1/*

%post
# After an upgrade, a service that runs moves to the new binary. One that does not stays stopped.
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
    systemctl try-restart fsynctop.service || true
fi

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl disable --now fsynctop.service || true
fi
